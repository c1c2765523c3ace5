"""These pages show a release as it happens, and export its report."""
