"""The auditor's pages, which read from every app."""
