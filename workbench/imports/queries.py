from collections.abc import Mapping
from typing import Any

from django.core.cache import cache

from workbench.authority.access import AccessContext
from workbench.authority.policy import Policy
from workbench.imports.importer import IMPORTERS
from workbench.imports.loading import MAX_PROBLEMS
from workbench.imports.models import Upload
from workbench.lazy import StrOrPromise
from workbench.ui.history.labels import FACTS


def progress_key(upload: Upload) -> str:
    """Return the cache key under which the worker reports its progress."""
    return f"upload:{upload.pk}:{upload.state}"


def describe_totals(
    totals: Mapping[str, Any], policy: Policy
) -> list[tuple[StrOrPromise, StrOrPromise]]:
    """Return a label and a formatted value for each total, in the order of the journal's facts."""
    return [(f.label, f.show(totals[name], policy)) for name, f in FACTS.items() if name in totals]


def upload_context(access: AccessContext, upload: Upload) -> dict[str, Any]:
    return {
        "upload": upload,
        "kind": IMPORTERS[upload.kind].label,
        "totals": describe_totals(upload.summary["totals"], access.policy)
        if upload.summary
        else [],
        "may_have_more": len(upload.problems) >= MAX_PROBLEMS,
        "progress": cache.get(progress_key(upload)) if upload.is_busy else None,
    }
