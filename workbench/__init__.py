from pathlib import Path

_PACKAGE = Path(__file__).parent
# The folder that holds templates/, static/ and locale/. A wheel carries them inside this package.
ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
