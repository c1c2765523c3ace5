"""These are changes made after a backup that took access away, and whether each was made again."""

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

# These give the ordinary action that makes each kind of change again.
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


class LostChange(NamedTuple):
    """A lost change is a `Withdrawal` matched with the record here that it is about."""

    withdrawal: Withdrawal
    record: Person | Client | Organization | Channel | Recipient | Case
    is_done: bool
    detail: str = ""
    case: Case | None = None

    @property
    def kind(self) -> WithdrawalKind:
        return WithdrawalKind(self.withdrawal.kind)

    @property
    def needs_repeating(self) -> bool:
        """Return whether someone must make it again. The restore itself ends a password."""
        return not self.is_done and self.kind != WithdrawalKind.PASSWORD

    @property
    def gives_access(self) -> bool:
        """Return whether it should be made again before access is confirmed."""
        return self.needs_repeating and self.kind not in CASEWORK


def of_restore(restore: Restore) -> list[LostChange]:
    return match(list(restore.withdrawals.order_by("pk")))


def match(withdrawals: Sequence[Withdrawal]) -> list[LostChange]:
    """Match withdrawals with the records that they name, putting those not yet done first."""
    if not withdrawals:
        return []
    found = [
        *_of_people([each for each in withdrawals if each.kind in OF_PEOPLE]),
        *_of_clients([each for each in withdrawals if each.kind in OF_CLIENTS]),
        *_of_organizations_and_channels(withdrawals),
        *_of_recipients([each for each in withdrawals if each.kind in OF_RECIPIENTS]),
        *_of_restrictions(
            [each for each in withdrawals if each.kind == WithdrawalKind.RESTRICTION]
        ),
    ]
    return sorted(found, key=lambda change: change.is_done)


def missing_from_backup(withdrawals: Sequence[Withdrawal]) -> list[Withdrawal]:
    """Return those that the backup lacks, and those on lost cases, which may be entered again."""
    restrictions = [each for each in withdrawals if each.kind == WithdrawalKind.RESTRICTION]
    with_access = _usernames_with_access(restrictions)
    for each in restrictions:
        each.facts["shut_out"] = sorted(with_access[each.name.upper()] - set(each.facts["people"]))
    is_done = {id(change.withdrawal): change.is_done for change in reversed(match(withdrawals))}
    return [each for each in withdrawals if not is_done.get(id(each), each.kind not in ON_CASES)]


def visible(changes: Sequence[LostChange], access: AccessContext) -> list[LostChange]:
    """Return the changes that they may know of. A case is hidden as if it were restricted again."""
    cases = Case.visible_to(access).filter(pk__in=[each.case.pk for each in changes if each.case])
    seen = set(cases.values_list("pk", flat=True))
    if not access.covers(None, Role.AUDITOR):
        supervised = remaining_supervisors(changes)
        for change in changes:
            if change.kind == WithdrawalKind.RESTRICTION and not change.is_done:
                had_access = access.person.username in change.withdrawal.facts["people"]
                # If none of its own supervisors is left, another must be able to restrict it.
                may_stand_in = change.record.pk not in supervised and access.holds(Role.SUPERVISOR)
                if not (had_access or may_stand_in):
                    seen.discard(change.record.pk)
    sees_staff = access.covers(None, *STAFF_READERS)
    unique: dict[object, LostChange] = {}  # A recipient is listed through each of their cases.
    for change in changes:
        if change.case.pk in seen if change.case else sees_staff:
            unique.setdefault(
                (change.kind, change.record.key, "" if change.case else change.detail), change
            )
    return list(unique.values())


def remaining_supervisors(changes: Sequence[LostChange]) -> dict[int, list[str]]:
    """Return the supervisors who had access to each case that is still to be restricted again."""
    unrestricted = [
        each for each in changes if each.kind == WithdrawalKind.RESTRICTION and not each.is_done
    ]
    grants = OfficeGrant.objects.filter(
        permission__codename=Role.SUPERVISOR,
        user__is_active=True,
        user__username__in={
            name for each in unrestricted for name in each.withdrawal.facts["people"]
        },
    )
    supervisors = set(grants.values_list("user__username", flat=True))
    return {
        change.record.pk: names
        for change in unrestricted
        if (names := sorted(supervisors.intersection(change.withdrawal.facts["people"])))
    }


def _of_people(withdrawals: Sequence[Withdrawal]) -> Iterator[LostChange]:
    people = Person.objects.in_bulk({each.name for each in withdrawals}, field_name="username")
    grants = OfficeGrant.objects.filter(user__in=people.values())
    held = {
        (grant.user_id, grant.permission.codename, grant.content_object.code): grant
        for grant in grants.select_related("permission", "content_object")
    }
    ids = [person.pk for person in people.values()]
    factors = Authenticator.objects.filter(user__in=people.values(), type="totp")
    links = Identity.objects.filter(person__in=people.values(), ended_at=None)
    set_at = {
        WithdrawalKind.PASSWORD: _last_entries("person", ids, "account.password", "account.accept"),
        WithdrawalKind.FACTOR: dict(factors.values_list("user", "created_at")),
        WithdrawalKind.LINK: dict(links.values_list("person", "linked_at")),
    }
    for each in withdrawals:
        if not (person := people.get(each.name)):
            continue
        is_done, detail = False, person.username
        if each.kind == WithdrawalKind.ROLE:
            grant = held.get((person.pk, each.facts["role"], each.facts["office"]))
            role = f"{Role(each.facts['role']).label}, {each.facts['office']}"
            is_done, detail = not grant, f"{detail}: {describe_grant(grant) if grant else role}"
        elif each.kind != WithdrawalKind.ACCOUNT:
            last_set_at = set_at[WithdrawalKind(each.kind)].get(person.pk)
            is_done = not last_set_at or last_set_at >= datetime.fromisoformat(each.facts["at"])
        yield LostChange(each, person, is_done or not person.is_active, detail)


def _of_clients(withdrawals: Sequence[Withdrawal]) -> Iterator[LostChange]:
    named = Client.objects.prefetch_related("keys")
    clients = named.in_bulk({each.name for each in withdrawals}, field_name="name")
    for each in withdrawals:
        if not (client := clients.get(each.name)):
            continue
        is_done, detail = False, ""
        if each.kind == WithdrawalKind.RETIREMENT:
            is_done = client.retired_at is not None
        elif each.kind == WithdrawalKind.SCOPE:
            is_done = set(client.scopes) <= set(each.facts["scopes"])
            detail = gettext("It kept only: %s") % ", ".join(each.facts["scopes"])
        elif each.kind == WithdrawalKind.KEY:
            live = {key.thumbprint for key in client.keys.all() if not key.revoked_at}
            is_done, detail = each.facts["thumbprint"] not in live, each.facts["thumbprint"][:16]
        yield LostChange(each, client, is_done or not client.is_active, detail)


def _of_organizations_and_channels(withdrawals: Sequence[Withdrawal]) -> Iterator[LostChange]:
    organizations = Organization.objects.in_bulk(field_name="code")
    channels = Channel.objects.in_bulk(field_name="name")
    for each in withdrawals:
        if each.kind == WithdrawalKind.ORGANIZATION and (
            organization := organizations.get(each.name)
        ):
            yield LostChange(each, organization, not organization.is_active)
        elif each.kind == WithdrawalKind.CHANNEL and (channel := channels.get(each.name)):
            yield LostChange(each, channel, not channel.is_live)


def _of_recipients(withdrawals: Sequence[Withdrawal]) -> Iterator[LostChange]:
    ties = Tie.objects.filter(case__in=_cases(withdrawals))
    by_case = defaultdict(list)
    for tie in ties.select_related("case", "recipient"):
        by_case[tie.case.reference.upper()].append(tie)
    changed_at = _last_entries("recipient", ties.values("recipient"), "recipient.change")
    for each in withdrawals:
        for tie in _matching_ties(each, by_case[each.name.upper()]):
            is_done = _is_done_for(tie.recipient, each, changed_at.get(tie.recipient_id))
            detail = str(tie.case)
            if each.kind == WithdrawalKind.ADDRESS:
                lines = [each.facts["address"], *each.facts["postal_address"].splitlines()]
                detail = f"{detail}: {', '.join(filter(None, lines)) or gettext('No address')}"
            yield LostChange(each, tie.recipient, is_done, detail, tie.case)


def _matching_ties(withdrawal: Withdrawal, ties: Sequence[Tie]) -> list[Tie]:
    """Return the ties to the recipient that it names. One who was entered again has a new id."""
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
        if any(facts[field] and _matches(tie.recipient, field, facts) for field in fields)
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
            gets_letters = recipient.route.channel == ChannelName.LETTER
            return gets_letters or not _matches(recipient, "address", facts)
        case WithdrawalKind.RETURN:
            return recipient.returned or not _matches(recipient, "postal_address", facts)
        case WithdrawalKind.MERGE:  # It may have been made the other way around this time.
            pair = Recipient.objects.filter(pk__in=[recipient.pk, facts["merged_into"]])
            return pair.filter(merged_into=None).count() < 2
    if changed_at and changed_at >= datetime.fromisoformat(facts["at"]):
        return True
    return _matches(recipient, "address", facts) and _matches(recipient, "postal_address", facts)


def _matches(recipient: Recipient, field: str, facts: dict[str, Any]) -> bool:
    return bool(getattr(recipient, field).casefold() == facts[field].casefold())


def _last_entries(subject_type: str, ids: Iterable[Any], *actions: str) -> dict[int, datetime]:
    """Return when each of these records last had one of the actions, by its id."""
    entries = Entry.objects.filter(
        subject_type=subject_type, subject_id__in=ids, action__in=actions
    )
    return dict(entries.values_list("subject_id").annotate(Max("at")))


def _of_restrictions(withdrawals: Sequence[Withdrawal]) -> Iterator[LostChange]:
    cases = {case.reference.upper(): case for case in _cases(withdrawals)}
    with_access = _usernames_with_access(withdrawals)
    for each in withdrawals:
        if case := cases.get(each.name.upper()):
            is_done = case.restricted and with_access[each.name.upper()].isdisjoint(
                each.facts["shut_out"]
            )
            detail = gettext("Open only to: %s") % ", ".join(each.facts["people"])
            yield LostChange(each, case, is_done, detail, case)


def _cases(withdrawals: Sequence[Withdrawal]) -> QuerySet[Case]:
    names = {each.name.upper() for each in withdrawals}
    return Case.objects.alias(name=Upper("reference")).filter(name__in=names)


def _usernames_with_access(withdrawals: Sequence[Withdrawal]) -> dict[str, set[str]]:
    """Return the usernames that have access to each of these cases now, by its reference."""
    with_access = defaultdict(set)
    grants = CaseGrant.objects.filter(content_object__in=_cases(withdrawals))
    for reference, username in grants.values_list("content_object__reference", "user__username"):
        with_access[reference.upper()].add(username)
    return with_access
