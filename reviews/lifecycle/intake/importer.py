import hashlib
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache, partial
from itertools import product
from operator import itemgetter
from typing import Any, NamedTuple, cast

import orjson
from django.db.models import Q
from django.db.models.expressions import RawSQL
from django.db.models.lookups import In
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.codes import RECIPIENT_CHANNELS
from deliveries.contacts.store import CONTACT_FIELDS
from deliveries.recipients import shared_addresses
from deliveries.recipients.addresses import check_address
from deliveries.recipients.models import BlockCause, Recipient
from reviews.agreements import rules
from reviews.agreements.duplicates import Candidate, DuplicateFinder
from reviews.agreements.models import Agreement
from reviews.agreements.policy import Reviews
from reviews.codes import LIVE, NOT_ENDED, REVIEW_OVERDUE, SUSPENSION_LAPSED, ReviewKind, Status
from reviews.lifecycle import store
from reviews.lifecycle.confirmations import amount_warning, duplicate_warning
from reviews.lifecycle.intake import table
from reviews.lifecycle.intake.store import NewAgreement, add_agreements
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Office, OfficeGrant, Person
from workbench.authority.proofs import Proof
from workbench.authority.roles import CASE_OWNERS, Level, Role
from workbench.forms.fields import check_amount
from workbench.imports.doubts import Doubt
from workbench.imports.importer import BadCell, Importer, Values, one_of, passes, same_as
from workbench.people.importers import check_unclosed, office_named
from workbench.people.offices.queries import offices_by_code
from workbench.people.queries import people_by_username
from workbench.people.store import carry_access
from workbench.tables import Row
from workbench.tables.identifiers import (
    ByIdentifier,
    IdentifierKey,
    check_identifier,
    clean_identifier,
    email_key,
    identifier_key,
    is_placeholder,
)
from workbench.tables.number_formats import ShownNumber

COPIED = ("programme", "start_date", *store.STATUS_FIELDS, "monthly_amount", "per_diem_from")
IDENTIFIERS = ("reference", "payee_id", "address")
COMPARED = itemgetter(
    "reference", "subject", "recipient", "payee_id", "address", "start_date", *store.STATUS_FIELDS
)
# An enum builds these afresh on each use, which shows in an import's time.
STATUSES, KINDS = Status.values, ReviewKind.values
UNSTARTED = (Status.PENDING, Status.DECLINED)
CHANNELS = [str(channel) for channel, _label in RECIPIENT_CHANNELS]


class CheckedRow(NamedTuple):
    """A row that has passed its checks. A dry run goes no further, so it builds no agreement."""

    values: Values
    digest: int
    office: Office
    owner: Person
    caregiver: Recipient
    dues: dict[str, date]
    let_in: list[Person]  # Nobody, unless its case is restricted.


class AgreementImporter(Importer[CheckedRow]):
    code = "import.agreements"
    kind = "agreements"
    label = _("Agreements")
    done = _("Agreements imported")
    columns = list(table.LAYOUT)
    needs_payable_from = True

    def begin(self) -> None:
        self.rules = self.access.policy[Reviews]
        self.today = self.access.today
        _first, self.last_start = rules.plausible_starts(self.today)
        self.offices = offices_by_code()
        self.state = next((o.pk for o in self.offices.values() if o.level == Level.STATE), None)
        self.people = people_by_username()
        owning = OfficeGrant.objects.filter(permission__codename__in=CASE_OWNERS)
        self.owning = set(owning.values_list("user", "content_object", "permission__codename"))
        # What has been read so far is kept as digests, which bounds memory on a large file.
        self.references: dict[str, int] = {}
        self.spellings: dict[str, str] = {}  # Of the references that differ from their keys.
        self.payees: dict[str, int] = {}
        self.duplicates = DuplicateFinder(self.access)
        self.amount_warning = lru_cache(maxsize=4096)(
            partial(amount_warning, policy=self.access.policy)
        )
        self.check_amount = lru_cache(maxsize=4096)(check_amount)
        self.totals.update(
            active_agreements=0, monthly_total=Decimal(0), open_reviews=0, overdue_reviews=0
        )

    def look_up(self, rows: Sequence[Row]) -> None:
        references = [row.values["reference"] for row in rows]
        references += [each.stored for each in references if isinstance(each, ShownNumber)]
        named = Agreement.objects.filter(_among("case__reference", references)).order_by("pk")
        stored = table.rows_of(named, self.access.policy, "import_digest")
        self.known = ByIdentifier((row[0], (row, digest)) for *row, digest in stored)
        payees = _among("payee_id", filter(None, (row.values["payee_id"] for row in rows)))
        found = Recipient.objects.filter(payees).exclude(payee_id="").order_by("pk")
        self.caregivers = ByIdentifier((recipient.payee_id, recipient) for recipient in found)
        new = [row.values for row in rows if not self.known.get(row.values["reference"])]
        self.duplicates.look_up(map(itemgetter("subject"), new), map(itemgetter("recipient"), new))

    def read(self, values: Values) -> CheckedRow | None:
        office = self.attempt(office_named, values, "office", self.offices)
        self._fill_in(values, office)
        typed = {name: values[name] for name in IDENTIFIERS if name in values}
        values.update(_cleaned(typed))
        digest = _digest(map(values.get, table.NAMES))
        if self.attempt(self._is_known, values, typed, digest):
            return None
        self.attempt(passes, values, "reference", check_identifier)
        self._check_dates(values)
        dues = self._dues(values)
        self.attempt(passes, values, "monthly_amount", self.check_amount)
        self.attempt(self._check_address, values)
        self.attempt(self._check_payee, values, typed)
        self.attempt(check_unclosed, values, "office", office)
        owner = self.attempt(self._owner, values, office)
        let_in = self.attempt(self._let_in, values, office) or []
        if self.faults or not office or not owner:
            return None
        self._count(values, dues)
        if typed["payee_id"] and not values["payee_id"]:
            self.totals["placeholder_ids"] = self.totals.get("placeholder_ids", 0) + 1
        self._doubt(values)
        caregiver = self._caregiver(values, typed["payee_id"], office, owner)
        return CheckedRow(values, digest, office, owner, caregiver, dues, let_in)

    def store(self, new: Sequence[CheckedRow], *, proof: Proof) -> None:
        openings = list(map(self._opening, new))
        add_agreements(openings, proof=proof)
        pairs = zip(openings, new, strict=True)
        carry_access([(o.agreement.case, n.let_in) for o, n in pairs if n.let_in], proof=proof)

    @classmethod
    def export(cls, access: AccessContext) -> Iterable[Sequence[object]]:
        return table.rows_of(Agreement.visible_to(access).order_by("pk"), access.policy)

    def _fill_in(self, values: Values, office: Office | None) -> None:
        """Make the row read as an export of it would."""
        languages = self.access.policy.agency.languages
        if office:
            values["office"] = office.code
        if owner := self.people.get(values.get("caseworker", "")):
            values["caseworker"] = owner.username
        defaults = {
            "status_since": values.get("start_date"),
            "channel": "letter" if values.get("address") == "" else "email",
            "consent": False,
            "language": languages[0],
        }
        for column, default in defaults.items():
            if column in values and not values[column]:
                values[column] = default
        self.attempt(_choose, values, "programme", self.rules.programmes)
        self.attempt(_choose, values, "status", STATUSES)
        self.attempt(_choose, values, "channel", CHANNELS)
        self.attempt(_choose, values, "language", languages)
        if values.get("status_reason"):
            self.attempt(self._choose_reason, values)
        if values.get("restricted_to"):
            values["restricted_to"] = " ".join(sorted(set(values["restricted_to"].split())))

    def _choose_reason(self, values: Values) -> None:
        if not (reasons := self.rules.reasons_for(values["status"])):
            message = gettext("The status %s takes no reason.") % values["status"]
            raise BadCell("status_reason", message)
        _choose(values, "status_reason", reasons)

    def _is_known(self, values: Values, typed: Values, digest: int) -> bool:
        """Return whether the reference is on record or higher in the file, and check it agrees."""
        reference = values["reference"]
        if known := self.known.get(typed["reference"]) or self._under_bare_number(values, typed):
            row, import_digest = known
            # The row that it came from still counts as the same, whatever has happened since.
            # One with a faulty cell cannot be compared.
            if (
                import_digest != str(digest)
                and import_digest != str(_digest_in_first_release(values | typed))
                and not self.faults
            ):
                stored = dict(zip(table.NAMES, row, strict=True))
                stored |= _cleaned({name: stored[name] for name in IDENTIFIERS})
                stored |= _respelled(stored, values)
                self.attempt(partial(same_as, stored), values, reference)
            return True
        if seen := self.references.get(key := identifier_key(reference)):
            as_before = values | {"reference": self.spellings.get(key, key)}
            if seen != _digest(map(as_before.get, table.NAMES)):
                message = gettext("%s is also higher in the file, with other values.") % reference
                raise BadCell("reference", message)
            return True
        self.references[key] = digest
        if reference != key:
            self.spellings[key] = reference
        return False

    def _under_bare_number(self, values: Values, typed: Values) -> tuple[list[Any], str] | None:
        """Return the child's agreement 123, which version 0.1.0 made of a cell that shows 00123."""
        reference = typed["reference"]
        known = self.known.get(reference.stored) if isinstance(reference, ShownNumber) else None
        if not known:
            return None
        (_reference, child, *_rest), _import_digest = known
        return known if child == values["subject"] else None

    def _doubt(self, values: Values) -> None:
        """Ask for confirmation of what looks like a slip, if it could lead to a payment."""
        candidate = Candidate._make(COMPARED(values))
        if candidate.ends_on <= cast(date, self.options.payable_from):
            return
        if others := self.duplicates.add(candidate):
            about = " ".join([other.reference for other in others])
            self.doubts.append(Doubt("subject", partial(duplicate_warning, others), about))
        amount = values["monthly_amount"]
        if warning := self.amount_warning(amount, values["programme"]):
            self.doubts.append(Doubt("monthly_amount", lambda: warning, str(amount)))

    def _check_dates(self, values: Values) -> None:
        status, start, since = map(values.get, ("status", "start_date", "status_since"))
        not_before_start = ["per_diem_from"]
        if status in UNSTARTED:
            if start and start > self.last_start:
                self.faults["start_date"] = gettext("%s is more than a year from today.") % start
        elif status:
            not_before_start += ("status_since", "paper_due", "renewal_due")
            if start and start > self.today:
                self.faults["start_date"] = gettext("%s is after today.") % start
            if since and since > self.today and since != start:
                self.faults["status_since"] = gettext("%s is after today.") % since
        if "start_date" in self.faults:
            return
        for column in not_before_start:
            if start and (day := values.get(column)) and day < start:
                self.faults[column] = gettext("%s is before the start date.") % day

    def _dues(self, values: Values) -> dict[str, Any]:
        """Only the reviews that the file names. An import never invents an overdue one."""
        dues = {kind: due for kind in KINDS if (due := values.get(f"{kind}_due"))}
        status, programme = values.get("status"), values.get("programme")
        if (
            ReviewKind.PAPER in dues
            and programme
            and not self.rules.programmes[programme].paper_months
        ):
            self.faults["paper_due"] = gettext("%s has no paper reviews.") % programme
        if status in LIVE and ReviewKind.RENEWAL not in dues:
            message = gettext("An active or suspended agreement needs one.")
            self.faults.setdefault("renewal_due", message)
        elif status and status not in LIVE:
            for kind in dues:
                message = gettext("An agreement that is %s has no open review.") % status
                self.faults[f"{kind}_due"] = message
        return dues

    def _owner(self, values: Values, office: Office | None) -> Person:
        person = self._person(values["caseworker"], "caseworker")
        if office and not self._holds(person, office, *CASE_OWNERS):
            raise BadCell(
                "caseworker",
                gettext("%(name)s is not a caseworker or supervisor for %(office)s.")
                % {"name": person.username, "office": office.code},
            )
        return person

    def _let_in(self, values: Values, office: Office | None) -> list[Person]:
        people = [self._person(name, "restricted_to") for name in values["restricted_to"].split()]
        if people and office and not any(self._holds(p, office, Role.SUPERVISOR) for p in people):
            message = gettext("One of these must be a supervisor for %s.") % office.code
            raise BadCell("restricted_to", message)
        return people

    def _person(self, username: str, column: str) -> Person:
        if person := self.people.get(username):
            return person
        raise BadCell(column, gettext("Nobody has the username %s.") % username)

    def _holds(self, person: Person, office: Office, *roles: Role) -> bool:
        above = (office.pk, office.parent_id, self.state)
        return not self.owning.isdisjoint(product([person.pk], above, roles))

    def _check_address(self, values: Values) -> None:
        passes(values, "address", partial(check_address, values["channel"]))

    def _check_payee(self, values: Values, typed: Values) -> None:
        """Check that rows with one payee id agree, with each other and with the record."""
        if not (payee_id := values["payee_id"]):
            return
        passes(values, "payee_id", check_identifier)
        if known := self.caregivers.get(typed["payee_id"]):
            if known.merged_into_id:
                message = gettext("The record with %s was merged into another. Give that one's id.")
                raise BadCell("payee_id", message % payee_id)
            if known.has_died and values.get("status") in NOT_ENDED:
                message = gettext("The caregiver with %s is on record as having died.")
                raise BadCell("payee_id", message % payee_id)
            details = {name: getattr(known, name) for name in CONTACT_FIELDS}
            # A withdrawal outranks the file, and may have overruled a row higher in it.
            is_overruled = values["consent"] and not known.consent and known.pk
            if is_overruled and shared_addresses.blocks_on(known, BlockCause.WITHDRAWAL).exists():
                del details["consent"]
            details |= _respelled(details, values)
            same_as({"recipient": known.name, **details}, values, payee_id)
            return
        details = {name: values[name] for name in ("recipient", *CONTACT_FIELDS)}
        details["address"] = email_key(details["address"])
        digest = _digest(details.values())
        if self.payees.setdefault(identifier_key(payee_id), digest) != digest:
            message = gettext("%s is also higher in the file, with other details.") % payee_id
            raise BadCell("payee_id", message)

    def _caregiver(self, values: Values, typed_id: str, office: Office, owner: Person) -> Recipient:
        payee_id = values["payee_id"]
        if payee_id and (known := self.caregivers.get(typed_id)):
            return known
        recipient = Recipient(
            name=values["recipient"],
            payee_id=payee_id,
            office_id=office.pk,
            owner=owner,
            **{name: values[name] for name in CONTACT_FIELDS},
        )
        if payee_id:
            self.caregivers.add(payee_id, recipient)
        return recipient

    def _opening(self, new: CheckedRow) -> NewAgreement:
        values = new.values
        agreement = Agreement(
            case=Case(
                reference=values["reference"],
                subject=values["subject"],
                office=new.office,
                owner=new.owner,
                restricted=bool(new.let_in),
            ),
            caregiver=new.caregiver,
            terms_since=values["start_date"],
            payable_from=cast(date, self.options.payable_from),
            import_digest=str(new.digest),
            **{name: values[name] for name in COPIED},
        )
        # One that starts later is pending, and can be decided, from now.
        agreement.status_since = min(agreement.status_since, self.today)
        if agreement.status_reason == REVIEW_OVERDUE and new.dues:
            agreement.is_reviewed = min(new.dues.values()) >= agreement.status_since
        return NewAgreement(agreement, _was_active(agreement), new.dues)

    def _count(self, values: Values, dues: dict[str, Any]) -> None:
        if values["status"] == Status.ACTIVE:
            self.totals["active_agreements"] += 1
            self.totals["monthly_total"] += values["monthly_amount"]
        self.totals["open_reviews"] += len(dues)
        self.totals["overdue_reviews"] += sum(due < self.today for due in dues.values())


def _choose(values: Values, column: str, allowed: Collection[str]) -> None:
    values[column] = one_of(values, column, allowed)


def _was_active(agreement: Agreement) -> bool:
    """A file gives only the present status. A lapse followed a suspension of unknown length."""
    return (
        agreement.status in (Status.SUSPENDED, Status.TERMINATED, Status.EXPIRED)
        and agreement.status_since > agreement.start_date
        and agreement.status_reason != SUSPENSION_LAPSED
    )


def _cleaned(typed: Values) -> Values:
    """Return a row's identifiers in their normal form. A placeholder is no payee id."""
    cleaned = {name: clean_identifier(text) for name, text in typed.items()}
    if cleaned.get("payee_id") and is_placeholder(cleaned["payee_id"]):
        cleaned["payee_id"] = ""
    return cleaned


def _respelled(known: Values, values: Values) -> Values:
    """Return those of the row's identifiers that are the known ones in another spelling."""
    return {
        name: values[name]
        for name in known.keys() & values.keys() & set(IDENTIFIERS)
        if identifier_key(known[name]) == identifier_key(values[name])
    }


def _digest_in_first_release(typed: Values) -> int:
    """Return the digest that version 0.1.0 took of the row. It cleaned no id and saw no format."""
    cells = map(typed.get, table.NAMES)
    return _digest(cell.stored if isinstance(cell, ShownNumber) else cell for cell in cells)


def _among(field: str, identifiers: Iterable[str]) -> Q:
    """Return the filter for any spelling of these. One parameter is quicker than thousands."""
    lines = "\n".join(map(identifier_key, identifiers))
    return Q(In(IdentifierKey(field), RawSQL("SELECT string_to_table(%s, chr(10))", [lines])))


def _digest(values: Iterable[object]) -> int:
    text = orjson.dumps(list(values), default=str)
    return int.from_bytes(hashlib.blake2b(text, digest_size=12).digest())
