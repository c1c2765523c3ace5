"""Message catalogues. `python -m workbench.locale` brings them up to date with the source.

The compiled files are committed, so neither a checkout nor a wheel needs gettext's programs.
"""
