"""What was taken away after a backup, and whether people have taken it away again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from allauth.mfa.models import Authenticator
from django.db.models import Max, QuerySet
from django.db.models.functions import Upper
from django.utils.translation import gettext

from cutover.restore.models import Restore, Withdrawal, WithdrawalKind
from deliveries.clients.models import Client, Organization
from deliveries.codes import ChannelName
from deliveries.ledger.models import Channel
from deliveries.recipients.models import Recipient, Tie
from workbench.accounts.models import Identity
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, CaseGrant, OfficeGrant, Person
from workbench.authority.roles import Role
from workbench.journal.models import Entry
from workbench.people.queries import describe_grant

# The ordinary action that takes each away again, or mends it.
OF_PEOPLE = {
    WithdrawalKind.ACCOUNT: "person.disable",
    WithdrawalKind.ROLE: "grant.revoke",
    WithdrawalKind.PASSWORD: "account.invite",
    WithdrawalKind.FACTOR: "account.reset_factor",
    WithdrawalKind.LINK: "account.unlink",
}
OF_CLIENTS = {
    WithdrawalKind.CLIENT: "client.revoke",
    WithdrawalKind.RETIREMENT: "client.revoke",
    WithdrawalKind.SCOPE: "client.change",
    WithdrawalKind.KEY: "client.revoke_key",
}
# These are casework. They give nobody access, so confirming access does not wait for them.
CASEWORK = {
    WithdrawalKind.DEATH: "recipient.record_death",
    WithdrawalKind.BOUNCE: "recipient.change",
    WithdrawalKind.RETURN: "recipient.change",
    WithdrawalKind.ADDRESS: "recipient.change",
    WithdrawalKind.MERGE: "recipient.merge",
}
OF_RECIPIENTS = {
    **CASEWORK,
    WithdrawalKind.CONSENT: "recipient.withdraw_consent",
    WithdrawalKind.HOLD: "recipient.place_hold",
    WithdrawalKind.RECIPIENT: "recipient.disable",
}
REMEDIES = {
    **OF_PEOPLE,
    **OF_CLIENTS,
    **OF_RECIPIENTS,
    WithdrawalKind.ORGANIZATION: "organization.revoke",
    WithdrawalKind.CHANNEL: "channel.rehearse",
    WithdrawalKind.RESTRICTION: "agreement.restrict",
}
ON_CASES = (*OF_RECIPIENTS, WithdrawalKind.RESTRICTION)
STAFF_READERS = (Role.ADMINISTRATOR, Role.RELEASE, Role.AUDITOR)


class Item(NamedTuple):
    """A withdrawal, with the record here that it is about."""

    withdrawal: Withdrawal
    record: Person | Client | Organization | Channel | Recipient | Case
    is_done: bool
    detail: str = ""
    case: Case | None = None

    @property
    def kind(self) -> WithdrawalKind:
        return WithdrawalKind(self.withdrawal.kind)

    @property
    def is_back(self) -> bool:
        """Whether the restore gave it back. It ends a changed password by itself."""
        return not self.is_done and self.kind != WithdrawalKind.PASSWORD

    @property
    def gives_access(self) -> bool:
        """Whether it should be done before access is confirmed."""
        return self.is_back and self.kind not in CASEWORK


def items(restore: Restore) -> list[Item]:
    return match(list(restore.withdrawals.order_by("pk")))


def match(withdrawals: Sequence[Withdrawal]) -> list[Item]:
    """Returns an item for each that names a record here, with those that are not done first."""
    if not withdrawals:
        return []
    found = [
        *_of_people([each for each in withdrawals if each.kind in OF_PEOPLE]),
        *_of_clients([each for each in withdrawals if each.kind in OF_CLIENTS]),
        *_of_switches(withdrawals),
        *_of_recipients([each for each in withdrawals if each.kind in OF_RECIPIENTS]),
        *_of_restrictions(
            [each for each in withdrawals if each.kind == WithdrawalKind.RESTRICTION]
        ),
    ]
    return sorted(found, key=lambda item: item.is_done)


def worth_keeping(withdrawals: Sequence[Withdrawal]) -> list[Withdrawal]:
    """Returns those that the backup lacks, and those on lost cases, which may be entered again."""
    restrictions = [each for each in withdrawals if each.kind == WithdrawalKind.RESTRICTION]
    let_in = _let_in(restrictions)
    for each in restrictions:
        each.facts["shut_out"] = sorted(let_in[each.name.upper()] - set(each.facts["people"]))
    is_done = {id(item.withdrawal): item.is_done for item in reversed(match(withdrawals))}
    return [each for each in withdrawals if not is_done.get(id(each), each.kind not in ON_CASES)]


def visible(listed: Sequence[Item], access: AccessContext) -> list[Item]:
    """Returns the items that they may know of. A case is hidden as if it were restricted again."""
    cases = Case.visible_to(access).filter(pk__in=[each.case.pk for each in listed if each.case])
    seen = set(cases.values_list("pk", flat=True))
    if not access.covers(None, Role.AUDITOR):
        kept = keepers(listed)
        for item in listed:
            if item.kind == WithdrawalKind.RESTRICTION and not item.is_done:
                was_let_in = access.person.username in item.withdrawal.facts["people"]
                # If none of its own supervisors is left, another must be able to restrict it.
                stands_in = item.record.pk not in kept and access.holds(Role.SUPERVISOR)
                if not (was_let_in or stands_in):
                    seen.discard(item.record.pk)
    sees_staff = access.covers(None, *STAFF_READERS)
    once: dict[object, Item] = {}  # A recipient is listed through each of their cases.
    for item in listed:
        if item.case.pk in seen if item.case else sees_staff:
            once.setdefault((item.kind, item.record.key, "" if item.case else item.detail), item)
    return list(once.values())


def keepers(listed: Sequence[Item]) -> dict[int, list[str]]:
    """Returns the supervisors who were let into each case that is still to be restricted again."""
    waiting = [
        each for each in listed if each.kind == WithdrawalKind.RESTRICTION and not each.is_done
    ]
    grants = OfficeGrant.objects.filter(
        permission__codename=Role.SUPERVISOR,
        user__is_active=True,
        user__username__in={name for each in waiting for name in each.withdrawal.facts["people"]},
    )
    supervisors = set(grants.values_list("user__username", flat=True))
    return {
        item.record.pk: names
        for item in waiting
        if (names := sorted(supervisors.intersection(item.withdrawal.facts["people"])))
    }


def _of_people(withdrawals: Sequence[Withdrawal]) -> Iterator[Item]:
    people = Person.objects.in_bulk({each.name for each in withdrawals}, field_name="username")
    grants = OfficeGrant.objects.filter(user__in=people.values())
    held = {
        (grant.user_id, grant.permission.codename, grant.content_object.code): grant
        for grant in grants.select_related("permission", "content_object")
    }
    ids = [person.pk for person in people.values()]
    factors = Authenticator.objects.filter(user__in=people.values(), type="totp")
    links = Identity.objects.filter(person__in=people.values(), ended_at=None)
    dates_from = {
        WithdrawalKind.PASSWORD: _last_entries("person", ids, "account.password", "account.accept"),
        WithdrawalKind.FACTOR: dict(factors.values_list("user", "created_at")),
        WithdrawalKind.LINK: dict(links.values_list("person", "linked_at")),
    }
    for each in withdrawals:
        if not (person := people.get(each.name)):
            continue
        is_gone, detail = False, person.username
        if each.kind == WithdrawalKind.ROLE:
            grant = held.get((person.pk, each.facts["role"], each.facts["office"]))
            role = f"{Role(each.facts['role']).label}, {each.facts['office']}"
            is_gone, detail = not grant, f"{detail}: {describe_grant(grant) if grant else role}"
        elif each.kind != WithdrawalKind.ACCOUNT:
            here = dates_from[WithdrawalKind(each.kind)].get(person.pk)
            is_gone = not here or here >= datetime.fromisoformat(each.facts["at"])
        yield Item(each, person, is_gone or not person.is_active, detail)


def _of_clients(withdrawals: Sequence[Withdrawal]) -> Iterator[Item]:
    named = Client.objects.prefetch_related("keys")
    clients = named.in_bulk({each.name for each in withdrawals}, field_name="name")
    for each in withdrawals:
        if not (client := clients.get(each.name)):
            continue
        is_gone, detail = False, ""
        if each.kind == WithdrawalKind.RETIREMENT:
            is_gone = client.retired_at is not None
        elif each.kind == WithdrawalKind.SCOPE:
            is_gone = set(client.scopes) <= set(each.facts["scopes"])
            detail = gettext("It kept only: %s") % ", ".join(each.facts["scopes"])
        elif each.kind == WithdrawalKind.KEY:
            live = {key.thumbprint for key in client.keys.all() if not key.revoked_at}
            is_gone, detail = each.facts["thumbprint"] not in live, each.facts["thumbprint"][:16]
        yield Item(each, client, is_gone or not client.is_active, detail)


def _of_switches(withdrawals: Sequence[Withdrawal]) -> Iterator[Item]:
    organizations = Organization.objects.in_bulk(field_name="code")
    channels = Channel.objects.in_bulk(field_name="name")
    for each in withdrawals:
        if each.kind == WithdrawalKind.ORGANIZATION and (
            organization := organizations.get(each.name)
        ):
            yield Item(each, organization, not organization.is_active)
        elif each.kind == WithdrawalKind.CHANNEL and (channel := channels.get(each.name)):
            yield Item(each, channel, not channel.is_live)


def _of_recipients(withdrawals: Sequence[Withdrawal]) -> Iterator[Item]:
    ties = Tie.objects.filter(case__in=_cases(withdrawals))
    by_case = defaultdict(list)
    for tie in ties.select_related("case", "recipient"):
        by_case[tie.case.reference.upper()].append(tie)
    changed_at = _last_entries("recipient", ties.values("recipient"), "recipient.change")
    for each in withdrawals:
        for tie in _same_person(each, by_case[each.name.upper()]):
            is_done = _is_done_for(tie.recipient, each, changed_at.get(tie.recipient_id))
            detail = str(tie.case)
            if each.kind == WithdrawalKind.ADDRESS:
                lines = [each.facts["address"], *each.facts["postal_address"].splitlines()]
                detail = f"{detail}: {', '.join(filter(None, lines)) or gettext('No address')}"
            yield Item(each, tie.recipient, is_done, detail, tie.case)


def _same_person(withdrawal: Withdrawal, ties: Sequence[Tie]) -> list[Tie]:
    """Returns the ties to the recipient that it names. One who was entered again has a new id."""
    facts = withdrawal.facts
    same = [tie for tie in ties if tie.recipient_id == facts["id"]]
    if same or withdrawal.kind == WithdrawalKind.MERGE:
        return same
    # Two people can share an address, so it identifies them only for what follows the address.
    fields = (
        ["name", "address"]
        if withdrawal.kind in (WithdrawalKind.CONSENT, WithdrawalKind.HOLD)
        else ["name"]
    )
    return [
        tie
        for tie in ties
        if any(facts[field] and _has(tie.recipient, field, facts) for field in fields)
    ]


def _is_done_for(recipient: Recipient, withdrawal: Withdrawal, changed_at: datetime | None) -> bool:
    facts = withdrawal.facts
    match withdrawal.kind:
        case WithdrawalKind.CONSENT:
            return not recipient.consent
        case WithdrawalKind.HOLD:
            return recipient.safety_hold
        case WithdrawalKind.RECIPIENT:
            return not recipient.enabled
        case WithdrawalKind.DEATH:
            return recipient.has_died
        case WithdrawalKind.BOUNCE:
            return recipient.route.channel == ChannelName.LETTER or not _has(
                recipient, "address", facts
            )
        case WithdrawalKind.RETURN:
            return recipient.returned or not _has(recipient, "postal_address", facts)
        case WithdrawalKind.MERGE:  # It may have been made the other way around this time.
            pair = Recipient.objects.filter(pk__in=[recipient.pk, facts["merged_into"]])
            return pair.filter(merged_into=None).count() < 2
    if changed_at and changed_at >= datetime.fromisoformat(facts["at"]):
        return True
    return _has(recipient, "address", facts) and _has(recipient, "postal_address", facts)


def _has(recipient: Recipient, field: str, facts: dict[str, Any]) -> bool:
    return bool(getattr(recipient, field).casefold() == facts[field].casefold())


def _last_entries(subject_type: str, ids: Iterable[Any], *actions: str) -> dict[int, datetime]:
    """Returns when each of these records last had one of the actions, by its id."""
    entries = Entry.objects.filter(
        subject_type=subject_type, subject_id__in=ids, action__in=actions
    )
    return dict(entries.values_list("subject_id").annotate(Max("at")))


def _of_restrictions(withdrawals: Sequence[Withdrawal]) -> Iterator[Item]:
    cases = {case.reference.upper(): case for case in _cases(withdrawals)}
    let_in = _let_in(withdrawals)
    for each in withdrawals:
        if case := cases.get(each.name.upper()):
            is_done = case.restricted and let_in[each.name.upper()].isdisjoint(
                each.facts["shut_out"]
            )
            detail = gettext("Open only to: %s") % ", ".join(each.facts["people"])
            yield Item(each, case, is_done, detail, case)


def _cases(withdrawals: Sequence[Withdrawal]) -> QuerySet[Case]:
    names = {each.name.upper() for each in withdrawals}
    return Case.objects.alias(name=Upper("reference")).filter(name__in=names)


def _let_in(withdrawals: Sequence[Withdrawal]) -> dict[str, set[str]]:
    """Returns the usernames that are let into each of these cases now, by its reference."""
    let_in = defaultdict(set)
    grants = CaseGrant.objects.filter(content_object__in=_cases(withdrawals))
    for reference, username in grants.values_list("content_object__reference", "user__username"):
        let_in[reference.upper()].add(username)
    return let_in
