"""The steps that people tick and the checks whose evidence they record."""
