import hashlib
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, NamedTuple, cast

import orjson
from django.db.models.expressions import RawSQL
from django.db.models.functions import Upper
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.codes import PERSONAL
from deliveries.recipients.addresses import check_address
from deliveries.recipients.models import Recipient
from deliveries.recipients.store import CONTACT
from reviews.agreements import store, table
from reviews.agreements.models import Agreement
from reviews.codes import LIVE, REVIEW_OVERDUE, SUSPENSION_LAPSED, Kind, Status
from reviews.policy import Reviews
from workbench.authority.models import Case, Office, OfficeGrant, Person
from workbench.authority.proofs import Proof
from workbench.authority.roles import CASE_OWNERS, Level, Role
from workbench.authority.standing import Standing
from workbench.database import bulk
from workbench.imports.importer import BadCell, Importer, Values, one_of, passes, same_as
from workbench.pages.fields import check_amount
from workbench.people.importers import check_unclosed, office_named
from workbench.people.offices.queries import offices_by_code
from workbench.people.store import carry_access
from workbench.tables import Row

COPIED = ("programme", "start_date", *store.STATUS_FIELDS, "monthly_amount", "per_diem_from")
# An enum builds these afresh on each use, which shows in an import's time.
STATUSES, KINDS = Status.values, Kind.values
CHANNELS = [str(channel) for channel, _label in PERSONAL]


class NewAgreement(NamedTuple):
    opening: store.Opening
    let_in: list[Person]  # Nobody, unless its case is restricted.


class Agreements(Importer[NewAgreement]):
    code = "import.agreements"
    kind = "agreements"
    label = _("Agreements")
    done = _("Agreements imported")
    columns = list(table.LAYOUT)
    needs_payable_from = True

    def begin(self) -> None:
        self.rules = self.standing.policy[Reviews]
        self.today = self.standing.today
        self.offices = offices_by_code()
        self.state = next((o.pk for o in self.offices.values() if o.level == Level.STATE), None)
        self.people = {person.username: person for person in Person.objects.all()}
        owning = OfficeGrant.objects.filter(permission__codename__in=CASE_OWNERS)
        self.owning = set(owning.values_list("user", "content_object", "permission__codename"))
        # What has been read so far is kept as digests, which bounds memory on a large file.
        self.references: dict[str, int] = {}
        self.payees: dict[str, int] = {}
        self.check_amount = lru_cache(maxsize=4096)(check_amount)
        self.totals.update(
            active_agreements=0, monthly_total=Decimal(0), open_reviews=0, overdue_reviews=0
        )

    def look_up(self, rows: Sequence[Row]) -> None:
        # The database changes the case, as its unique index does: Python's rules differ.
        references = _lines("upper(line)", (row.values["reference"] for row in rows))
        named = Agreement.objects.alias(name=Upper("case__reference")).filter(name__in=references)
        stored = table.rows_of(named, self.standing.policy, "import_digest")
        self.known = {row[0].upper(): (row, import_digest) for *row, import_digest in stored}
        payees = _lines("line", (row.values["payee_id"] for row in rows))
        found = Recipient.objects.filter(payee_id__in=payees).exclude(payee_id="")
        self.caregivers = {recipient.payee_id: recipient for recipient in found}

    def read(self, values: Values) -> NewAgreement | None:
        self._fill_in(values)
        digest = _digest(map(values.get, table.NAMES))
        if self.attempt(self._is_known, values, digest):
            return None
        self._check_dates(values)
        dues = self._dues(values)
        self.attempt(passes, values, "monthly_amount", self.check_amount)
        self.attempt(self._check_address, values)
        self.attempt(self._check_payee, values)
        office = self._office(values)
        owner = self.attempt(self._owner, values, office)
        let_in = self.attempt(self._let_in, values, office) or []
        if self.faults or not office or not owner:
            return None
        agreement = bulk.new(
            Agreement,
            case=bulk.new(
                Case,
                reference=values["reference"],
                subject=values["subject"],
                office=office,
                owner=owner,
                restricted=bool(let_in),
            ),
            caregiver=self._caregiver(values, office, owner),
            terms_since=values["start_date"],
            payable_from=cast(date, self.options.payable_from),
            import_digest=str(digest),
            **{name: values[name] for name in COPIED},
        )
        # One that starts later is pending, and can be decided, from now.
        agreement.status_since = min(agreement.status_since, self.today)
        if agreement.status_reason == REVIEW_OVERDUE and dues:
            agreement.is_reviewed = min(dues.values()) >= agreement.status_since
        self._count(agreement, dues)
        return NewAgreement(store.Opening(agreement, _was_active(agreement), dues), let_in)

    def store(self, new: Sequence[NewAgreement], *, proof: Proof) -> None:
        store.add([each.opening for each in new], proof=proof)
        carry_access([(o.agreement.case, let_in) for o, let_in in new if let_in], proof=proof)

    @classmethod
    def export(cls, standing: Standing) -> Iterable[Sequence[object]]:
        return table.rows_of(Agreement.visible_to(standing).order_by("pk"), standing.policy)

    def _fill_in(self, values: Values) -> None:
        """Make the row read as an export of it would."""
        languages = self.standing.policy.agency.languages
        if office := self.attempt(office_named, values, "office", self.offices):
            values["office"] = office.code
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

    def _is_known(self, values: Values, digest: int) -> bool:
        """Return whether the reference is on record or higher in the file, and check it agrees."""
        reference = values["reference"]
        if known := self.known.get(reference.upper()):
            # The row that it came from still counts as the same, whatever has happened since.
            # One with a faulty cell cannot be compared with that row.
            if str(digest) != known[1] and not self.faults:
                stored = dict(zip(table.NAMES, known[0], strict=True))
                self.attempt(partial(same_as, stored), values, reference)
            return True
        if seen := self.references.get(reference.upper()):
            if seen != digest:
                message = gettext("%s is also higher in the file, with other values.") % reference
                raise BadCell("reference", message)
            return True
        self.references[reference.upper()] = digest
        return False

    def _check_dates(self, values: Values) -> None:
        if values.get("status") in (None, Status.PENDING, Status.DECLINED):
            return  # These may name a start that has not come.
        start = values.get("start_date")
        if start and start > self.today:
            self.faults["start_date"] = gettext("%s is after today.") % start
            start = None
        since = values.get("status_since")
        if since and since > self.today and since != values.get("start_date"):
            self.faults["status_since"] = gettext("%s is after today.") % since
        for column in ("status_since", "paper_due", "renewal_due"):
            if start and (day := values.get(column)) and day < start:
                self.faults[column] = gettext("%s is before the start date.") % day

    def _dues(self, values: Values) -> dict[str, Any]:
        """Only the reviews that the file names. An import never invents an overdue one."""
        dues = {kind: due for kind in KINDS if (due := values.get(f"{kind}_due"))}
        status, programme = values.get("status"), values.get("programme")
        if Kind.PAPER in dues and programme and not self.rules.programmes[programme].paper_months:
            self.faults["paper_due"] = gettext("%s has no paper reviews.") % programme
        if status in LIVE and Kind.RENEWAL not in dues:
            message = gettext("An active or suspended agreement needs one.")
            self.faults.setdefault("renewal_due", message)
        elif status and status not in LIVE:
            for kind in dues:
                message = gettext("An agreement that is %s has no open review.") % status
                self.faults[f"{kind}_due"] = message
        return dues

    def _office(self, values: Values) -> Office | None:
        office = self.attempt(office_named, values, "office", self.offices)
        self.attempt(check_unclosed, values, "office", office)
        return office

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
        return any((person.pk, at, role) in self.owning for at in above for role in roles)

    def _check_address(self, values: Values) -> None:
        passes(values, "address", partial(check_address, values["channel"]))

    def _check_payee(self, values: Values) -> None:
        """Check that rows with one payee id agree, with each other and with the record."""
        if not (payee_id := values["payee_id"]):
            return
        if known := self.caregivers.get(payee_id):
            details = {name: getattr(known, name) for name in CONTACT}
            same_as({"recipient": known.name, **details}, values, payee_id)
            return
        digest = _digest([values[name] for name in ("recipient", *CONTACT)])
        if self.payees.setdefault(payee_id, digest) != digest:
            message = gettext("%s is also higher in the file, with other details.") % payee_id
            raise BadCell("payee_id", message)

    def _caregiver(self, values: Values, office: Office, owner: Person) -> Recipient:
        payee_id = values["payee_id"]
        if known := self.caregivers.get(payee_id):
            return known
        recipient = bulk.new(
            Recipient,
            name=values["recipient"],
            payee_id=payee_id,
            office_id=office.pk,
            owner=owner,
            **{name: values[name] for name in CONTACT},
        )
        if payee_id:
            self.caregivers[payee_id] = recipient
        return recipient

    def _count(self, agreement: Agreement, dues: dict[str, Any]) -> None:
        if agreement.status == Status.ACTIVE:
            self.totals["active_agreements"] += 1
            self.totals["monthly_total"] += agreement.monthly_amount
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


def _lines(expression: str, texts: Iterable[str]) -> RawSQL:
    """A subquery over one-line texts. One parameter is far quicker to send than thousands."""
    return RawSQL(f"SELECT {expression} FROM string_to_table(%s, chr(10)) line", ["\n".join(texts)])


def _digest(values: Iterable[object]) -> int:
    text = orjson.dumps(list(values), default=str)
    return int.from_bytes(hashlib.blake2b(text, digest_size=12).digest())
