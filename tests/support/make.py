"""Records for tests, made through the product's own actions."""

from contextlib import contextmanager
from datetime import timedelta
from itertools import count

from cutover.releases import journal_check, store
from deliveries.ledger.models import Delivery
from reviews.agreements.models import Agreement, Review
from tests.support import cast
from workbench.authority import policy
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.authority.clock import add_months
from workbench.authority.models import Case, CaseGrant, Gate, PolicyVersion
from workbench.authority.tokens import digest
from workbench.authority.transaction import authority
from workbench.demo.acting import act, import_rows, install_live
from workbench.imports.importer import Options

OWNERS = {"ALDER": "caseworker", "BIRCH": "birch.worker", "CEDAR": "cedar.worker"}
_numbers = count(1)


def today():
    return AccessContext.of(HOST).today


def day(offset):
    return today() + timedelta(days=offset)


def agreements(many, *, payable_from=None, **columns):
    """Active, in ALDER, with a renewal due in ten days and a caregiver who consents to email."""
    now = today()
    rows = [
        {
            "reference": f"T-{number:05}",
            "subject": f"Child {number}",
            "programme": "guardianship",
            "office": "ALDER",
            "caseworker": OWNERS[columns.get("office", "ALDER")],
            "status": "active",
            "start_date": add_months(now, -24),
            "monthly_amount": "600.00",
            "renewal_due": now + timedelta(days=10),
            "recipient": f"Caregiver {number}",
            "payee_id": f"P-{number}",
            "channel": "email",
            "address": f"caregiver{number}@example.org",
            "postal_address": f"{number} Example Road",
            "consent": "yes",
            **columns,
        }
        for number in (next(_numbers) for _ in range(many))
    ]
    first_month = payable_from or add_months(now.replace(day=1), -3)
    import_rows("agreements", rows, Options(payable_from=first_month, confirmed=True))
    made = Agreement.objects.filter(case__reference__in=[row["reference"] for row in rows])
    return list(made.select_related(*Agreement.loaded_with).order_by("pk"))


def agreement(**columns):
    return agreements(1, **columns)[0]


def review(of=None, kind="renewal"):
    return Review.objects.get(agreement=of or agreement(), kind=kind, state="open")


def submitted(of=None, kind="renewal", *, by=None, **answers):
    slot = review(of, kind)
    findings = {"outcome": "continued", "completed_on": today(), **answers}
    act(cast.person(by) if by else slot.agreement.case.owner, "review.submit", slot, **findings)
    return Review.objects.get(pk=slot.pk)


def notice(of=None, **answers):
    """The prepared notice of an approved renewal."""
    slot = submitted(of, **answers)
    act(cast.person("state.lead"), "review.approve", slot)
    return Delivery.objects.filter(case=slot.agreement_id, recipient__isnull=False).latest("pk")


def live(channel="email"):
    install_live(channel)


def pause(reason="A cutover"):
    with authority("cutover.pause", actor=HOST) as current:
        return store.pause(proof=current.prove(), reason=reason)


def resume(release):
    journal_check.work()
    act(cast.person("release"), "cutover.resume", release)


@contextmanager
def past_the_guards():
    """For a state that no action leads to, or to probe the constraints behind the guards."""
    with authority("install", actor=HOST):
        yield


def restrict(of, *, to=()):
    with past_the_guards():
        Case.objects.filter(pk=of.pk).update(restricted=True)
        for username in to:
            CaseGrant.objects.assign_perm("view_case", cast.person(username), of.case)


def change_policy(*replacements):
    """Publish the policy in force with each (old, new) text replaced."""
    text = Gate.objects.get().policy.text
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    policy.parse(text)
    with past_the_guards():
        Gate.objects.update(policy=PolicyVersion.objects.create(text=text, digest=digest(text)))
