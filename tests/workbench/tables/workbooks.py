"""Changes a saved workbook's XML, to make it as other programs write it."""

import re
from zipfile import ZipFile


def rewrite(path, old, new):
    """Replace bytes, or a compiled pattern, in every part and in the parts' names."""
    pattern = re.compile(re.escape(old)) if isinstance(old, bytes) else old
    with ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(map(pattern.search, parts.values()))
    with ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(pattern.sub(new, name.encode()).decode(), pattern.sub(new, part))
    return path
