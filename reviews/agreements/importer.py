import hashlib
from collections.abc import Iterable, Sequence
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
        office = office_named(values, "office", self.offices)
        self._fill_in(values, office)
        reference = values["reference"]
        digest = _digest(values[name] for name in table.NAMES)
        if known := self.known.get(reference.upper()):
            # The row that it came from still counts as the same, whatever has happened since.
            if str(digest) != known[1]:
                same_as(dict(zip(table.NAMES, known[0], strict=True)), values, reference)
            return None
        if seen := self.references.get(reference.upper()):
            if seen != digest:
                message = gettext("%s is also higher in the file, with other values.") % reference
                raise BadCell("reference", message)
            return None
        self.references[reference.upper()] = digest

        self._check_dates(values)
        dues = self._dues(values)
        passes(values, "monthly_amount", self.check_amount)
        check_unclosed(office, "office")
        owner = self._owner(values, office)
        let_in = self._let_in(values, office)
        agreement = bulk.new(
            Agreement,
            case=bulk.new(
                Case,
                reference=reference,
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

    def _fill_in(self, values: Values, office: Office) -> None:
        """Make the row read as an export of it would."""
        languages = self.standing.policy.agency.languages
        values["office"] = office.code
        values["programme"] = one_of(values, "programme", self.rules.programmes)
        values["status"] = one_of(values, "status", STATUSES)
        values["status_since"] = values["status_since"] or values["start_date"]
        if values["status_reason"]:
            if not (reasons := self.rules.reasons_for(values["status"])):
                message = gettext("The status %s takes no reason.") % values["status"]
                raise BadCell("status_reason", message)
            values["status_reason"] = one_of(values, "status_reason", reasons)
        values["channel"] = values["channel"] or ("email" if values["address"] else "letter")
        values["channel"] = one_of(values, "channel", CHANNELS)
        values["consent"] = bool(values["consent"])
        values["language"] = values["language"] or languages[0]
        values["language"] = one_of(values, "language", languages)
        values["restricted_to"] = " ".join(sorted(set(values["restricted_to"].split())))

    def _check_dates(self, values: Values) -> None:
        if values["status"] in (Status.PENDING, Status.DECLINED):
            return  # These may name a start that has not come.
        for column in ("start_date", "status_since"):
            if values[column] > self.today:
                raise BadCell(column, gettext("%s is after today.") % values[column])
        for column in ("status_since", "paper_due", "renewal_due"):
            if values[column] and values[column] < values["start_date"]:
                raise BadCell(column, gettext("%s is before the start date.") % values[column])

    def _dues(self, values: Values) -> dict[str, Any]:
        """Only the reviews that the file names. An import never invents an overdue one."""
        dues = {kind: due for kind in KINDS if (due := values[f"{kind}_due"])}
        if values["status"] not in LIVE and dues:
            message = gettext("An agreement that is %s has no open review.") % values["status"]
            raise BadCell(f"{min(dues)}_due", message)
        if values["status"] in LIVE and Kind.RENEWAL not in dues:
            raise BadCell("renewal_due", gettext("An active or suspended agreement needs one."))
        if Kind.PAPER in dues and not self.rules.programmes[values["programme"]].paper_months:
            raise BadCell("paper_due", gettext("%s has no paper reviews.") % values["programme"])
        return dues

    def _owner(self, values: Values, office: Office) -> Person:
        person = self._person(values["caseworker"], "caseworker")
        if not self._holds(person, office, *CASE_OWNERS):
            raise BadCell(
                "caseworker",
                gettext("%(name)s is not a caseworker or supervisor for %(office)s.")
                % {"name": person.username, "office": office.code},
            )
        return person

    def _let_in(self, values: Values, office: Office) -> list[Person]:
        people = [self._person(name, "restricted_to") for name in values["restricted_to"].split()]
        if people and not any(self._holds(person, office, Role.SUPERVISOR) for person in people):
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

    def _caregiver(self, values: Values, office: Office, owner: Person) -> Recipient:
        passes(values, "address", partial(check_address, values["channel"]))
        payee_id, contact = values["payee_id"], {name: values[name] for name in CONTACT}
        if known := self.caregivers.get(payee_id):
            details = {name: getattr(known, name) for name in CONTACT}
            same_as({"recipient": known.name, **details}, values, payee_id)
            return known
        recipient = bulk.new(
            Recipient,
            name=values["recipient"],
            payee_id=payee_id,
            office_id=office.pk,
            owner=owner,
            **contact,
        )
        if payee_id:
            digest = _digest([recipient.name, *contact.values()])
            if self.payees.setdefault(payee_id, digest) != digest:
                message = gettext("%s is also higher in the file, with other details.") % payee_id
                raise BadCell("payee_id", message)
            self.caregivers[payee_id] = recipient
        return recipient

    def _count(self, agreement: Agreement, dues: dict[str, Any]) -> None:
        if agreement.status == Status.ACTIVE:
            self.totals["active_agreements"] += 1
            self.totals["monthly_total"] += agreement.monthly_amount
        self.totals["open_reviews"] += len(dues)
        self.totals["overdue_reviews"] += sum(due < self.today for due in dues.values())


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
