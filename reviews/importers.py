from reviews.lifecycle.intake.importer import AgreementImporter

__all__ = ["AgreementImporter"]
