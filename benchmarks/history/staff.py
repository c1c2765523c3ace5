"""The people in the history, and what they do apart from casework."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from random import Random
from typing import Any, NamedTuple

from workbench.accounts.models import Identity
from workbench.authority.entries import as_text
from workbench.authority.models import OfficeGrant
from workbench.authority.roles import Role
from workbench.database import bulk

ISSUER = "https://id.example.org"
ALWAYS = {"policy": 1, "epoch": 1}
EXPORTS = [("agreements", "tab=active"), ("reviews", "tab=open"), ("reviews", "tab=overdue")]

# An entry without its id, time and MAC: action, subject type and id, case, office, actor, run and
# detail. It is a plain tuple, since there are millions.
Draft = tuple[str, str, int | None, int | None, int | None, int | None, str, str]


class Member(NamedTuple):
    pk: int
    name: str
    signature: dict[str, Any]  # What the journal says of them, when they act under their grant.


class Staff:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.by_id: dict[int, Member] = {}
        self.by_post: dict[tuple[int, str], list[Member]] = defaultdict(list)
        grants = OfficeGrant.objects.order_by("pk").values_list(
            "user", "user__name", "permission__codename", "content_object", "content_object__name"
        )
        for pk, name, role, office, office_name in grants:
            held = {"role": role, "from_office": office_name, "from_office_id": office}
            self.by_id[pk] = Member(pk, name, {**_at_a_page(name), **held})
            self.by_post[office, role].append(self.by_id[pk])
        self._visits = [list(_visit(member)) for member in self.by_id.values()]

    def link(self, at: datetime) -> None:
        """They sign in with no password, so it must be by single sign-on."""
        bulk.insert(
            [
                Identity(person_id=pk, issuer=ISSUER, subject=str(pk), linked_at=at)
                for pk in self.by_id
            ]
        )

    def pick(self, office: int, role: Role) -> Member:
        return self.random.choice(self.by_post[office, role])

    def visits(self, entries: int) -> tuple[list[Draft], list[Draft], list[Draft]]:
        """That many entries of one day: people signing in, exporting lists and signing out."""
        exports, leaving = entries // 25, entries * 2 // 5
        came = self.random.choices(self._visits, k=entries - exports - leaving)
        return (
            [visit[0] for visit in came],
            [self.random.choice(visit[2:]) for visit in came[:exports]],
            [visit[1] for visit in came[:leaving]],
        )


def _at_a_page(name: str) -> dict[str, Any]:
    return {"actor": "person", "name": name, "via": "page", **ALWAYS}


def _visit(member: Member) -> Iterator[Draft]:
    pk, signature = member.pk, _at_a_page(member.name)
    for code in ("account.sign_in", "account.sign_out"):
        detail = {"subject": member.name, **signature, "proof": code}
        yield code, "person", pk, None, None, pk, "", as_text(detail)
    for what, selection in EXPORTS:
        detail = {"after": {"exported": what, "selection": selection}, **signature}
        yield "export", "", None, None, None, pk, "", as_text(detail | {"proof": "export"})
