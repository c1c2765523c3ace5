from reviews.lifecycle.intake.importer import Agreements

__all__ = ["Agreements"]
