"""Start-up imports each app's `importers` module to find the kinds of file that it imports."""

from reviews.lifecycle.intake.importer import AgreementImporter

__all__ = ["AgreementImporter"]
