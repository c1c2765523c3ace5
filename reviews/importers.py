from collections.abc import Collection, Iterable, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache, partial
from itertools import product
from operator import itemgetter
from typing import NamedTuple, cast

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.codes import RECIPIENT_CHANNELS
from deliveries.labels import language_code
from deliveries.recipients.addresses import check_address
from deliveries.recipients.models import Recipient
from reviews.agreements.duplicates import Candidate, DuplicateFinder
from reviews.agreements.models import Agreement
from reviews.agreements.policy import Reviews
from reviews.agreements.rules import plausible_starts
from reviews.codes import LIVE, REVIEW_OVERDUE, ReviewKind, Status
from reviews.lifecycle import store
from reviews.lifecycle.forms import amount_warning, duplicate_warning
from reviews.lifecycle.intake import table
from reviews.lifecycle.intake.store import SHOWN_FIELDS, NewAgreement, add_agreements
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Office, OfficeGrant, Person
from workbench.authority.proofs import Proof
from workbench.authority.roles import CASE_OWNERS, Role
from workbench.forms.fields import check_amount
from workbench.imports.importer import (
    BadCell,
    Importer,
    RowWarning,
    Values,
    read_choice,
    validate_cell,
)
from workbench.people.importers import check_unclosed, office_named
from workbench.people.queries import offices_by_code, people_by_username
from workbench.people.store import let_into_imported_cases
from workbench.tables import TableRow
from workbench.tables.identifiers import check_identifier

COMPARED = itemgetter(
    "reference", "subject", "recipient", "payee_id", "address", "start_date", *store.STATUS_FIELDS
)
# An enum builds these lists on each use, which would slow a large import.
STATUSES, KINDS = Status.values, ReviewKind.values
CHANNELS = [str(channel) for channel, _label in RECIPIENT_CHANNELS]


class CheckedRow(NamedTuple):
    """A row that passed its checks. A dry run stops here, without building an agreement."""

    values: Values
    digest: int
    office: Office
    owner: Person
    caregiver: Recipient
    dues: dict[str, date]
    let_in: list[Person]  # Empty unless the case is restricted.


class AgreementImporter(Importer[CheckedRow]):
    code = "import.agreements"
    kind = "agreements"
    label = _("Agreements")
    done = _("Agreements imported")
    columns = list(table.LAYOUT)
    needs_payable_from = True

    def begin(self) -> None:
        self.section = self.access.policy[Reviews]
        self.offices = offices_by_code()
        self.staff = Staff()
        self.agreements = table.KnownAgreements(self.access.policy)
        self.caregivers = table.KnownCaregivers()
        self.duplicates = DuplicateFinder(self.access)
        self.amount_warning = lru_cache(maxsize=4096)(
            partial(amount_warning, policy=self.access.policy)
        )
        self.check_amount = lru_cache(maxsize=4096)(check_amount)
        self.totals.update(
            active_agreements=0, monthly_total=Decimal(0), open_reviews=0, overdue_reviews=0
        )

    def look_up(self, rows: Sequence[TableRow]) -> None:
        self.agreements.look_up(rows)
        self.caregivers.look_up(rows)
        on_record = self.agreements.on_record
        new = [row.values for row in rows if not on_record.get(row.values["reference"])]
        self.duplicates.look_up(map(itemgetter("subject"), new), map(itemgetter("recipient"), new))

    def read(self, values: Values) -> CheckedRow | None:
        office = self.attempt(office_named, values, "office", self.offices)
        self._normalize(values, office)
        typed = {name: values[name] for name in table.IDENTIFIERS if name in values}
        values.update(table.clean_identifiers(typed))
        digest = table.row_digest(values)
        if self.attempt(self._is_known, values, typed, digest):
            return None
        self.attempt(validate_cell, values, "reference", check_identifier)
        check_dates(values, self.faults, self.access.today)
        # An import opens only the reviews that the file names, so it never invents an overdue one.
        dues = {kind: due for kind in KINDS if (due := values.get(f"{kind}_due"))}
        check_reviews(values, self.faults, dues, self.section)
        self.attempt(validate_cell, values, "monthly_amount", self.check_amount)
        self.attempt(self._check_address, values)
        self.attempt(self.caregivers.check, values, typed)
        self.attempt(check_unclosed, values, "office", office)
        owner = self.attempt(self.staff.owner, values, office)
        let_in = self.attempt(self.staff.let_in, values, office) or []
        if self.faults or not office or not owner:
            return None
        self._add_to_totals(values, dues)
        if typed["payee_id"] and not values["payee_id"]:
            self.totals["placeholder_ids"] = self.totals.get("placeholder_ids", 0) + 1
        self._add_warnings(values)
        caregiver = self.caregivers.get_or_build(values, typed["payee_id"], office, owner)
        return CheckedRow(values, digest, office, owner, caregiver, dues, let_in)

    def store(self, new: Sequence[CheckedRow], *, proof: Proof) -> None:
        built = list(map(self._build, new))
        add_agreements(built, proof=proof)
        pairs = zip(built, new, strict=True)
        restricted = [(each.case, row.let_in) for (each, _dues), row in pairs if row.let_in]
        let_into_imported_cases(restricted, proof=proof)

    @classmethod
    def export(cls, access: AccessContext) -> Iterable[Sequence[object]]:
        return table.rows_of(Agreement.visible_to(access).order_by("pk"), access.policy)

    def _normalize(self, values: Values, office: Office | None) -> None:
        """Fill in defaults and spell codes in their usual way, as an export of the row would."""
        languages = self.access.policy.agency.languages
        if office:
            values["office"] = office.code
        if owner := self.staff.people.get(values.get("caseworker", "")):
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
        self.attempt(_choose, values, "programme", self.section.programmes)
        self.attempt(_choose, values, "status", STATUSES)
        self.attempt(_choose, values, "channel", CHANNELS)
        if "language" in values:
            values["language"] = language_code(values["language"], languages)
        self.attempt(_choose, values, "language", languages)
        if values.get("status_reason"):
            self.attempt(self._choose_reason, values)
        if values.get("restricted_to"):
            values["restricted_to"] = " ".join(sorted(set(values["restricted_to"].split())))

    def _choose_reason(self, values: Values) -> None:
        if not (reasons := self.section.reasons_for(values["status"])):
            message = (
                gettext("The status %s does not need a reason. Leave this cell blank.")
                % values["status"]
            )
            raise BadCell("status_reason", message)
        _choose(values, "status_reason", reasons)

    def _is_known(self, values: Values, typed: Values, digest: int) -> bool:
        """Return whether the row is on record or higher in the file, and check that it agrees."""
        stored = self.agreements.find(values, typed)
        if stored is None:
            return self.agreements.is_repeat(values, digest)
        # A row with a faulty cell cannot be compared.
        if not self.faults and not stored.was_imported_from(values, typed, digest):
            self.attempt(stored.check_same, values)
        return True

    def _add_warnings(self, values: Values) -> None:
        """Ask the person to confirm a likely duplicate or odd amount, if it could be paid."""
        candidate = Candidate._make(COMPARED(values))
        if candidate.ends_on <= cast(date, self.options.payable_from):
            return
        if others := self.duplicates.add(candidate):
            about = " ".join([other.reference for other in others])
            self.warnings.append(RowWarning("subject", partial(duplicate_warning, others), about))
        amount = values["monthly_amount"]
        if warning := self.amount_warning(amount, values["programme"]):
            self.warnings.append(RowWarning("monthly_amount", lambda: warning, str(amount)))

    def _check_address(self, values: Values) -> None:
        validate_cell(values, "address", partial(check_address, values["channel"]))

    def _build(self, new: CheckedRow) -> NewAgreement:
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
            **{name: values[name] for name in SHOWN_FIELDS},
        )
        # An agreement that starts later is pending from today, so that it can be decided now.
        agreement.status_since = min(agreement.status_since, self.access.today)
        if agreement.status_reason == REVIEW_OVERDUE and new.dues:
            agreement.is_reviewed = min(new.dues.values()) >= agreement.status_since
        return agreement, new.dues

    def _add_to_totals(self, values: Values, dues: dict[str, date]) -> None:
        if values["status"] == Status.ACTIVE:
            self.totals["active_agreements"] += 1
            self.totals["monthly_total"] += values["monthly_amount"]
        self.totals["open_reviews"] += len(dues)
        self.totals["overdue_reviews"] += sum(due < self.access.today for due in dues.values())


def _choose(values: Values, column: str, allowed: Collection[str]) -> None:
    values[column] = read_choice(values, column, allowed)


def check_dates(values: Values, faults: dict[str, str], today: date) -> None:
    """Add to `faults` each of the row's dates that is in the future or before its start."""
    status, start, since = map(values.get, ("status", "start_date", "status_since"))
    not_before_start = ["per_diem_from"]
    if status in (Status.PENDING, Status.DECLINED):
        if start and start > plausible_starts(today)[1]:
            faults["start_date"] = gettext("%s is more than a year from today.") % start
    elif status:
        not_before_start += ("status_since", "paper_due", "renewal_due")
        if start and start > today:
            faults["start_date"] = gettext("%s is after today.") % start
        if since and since > today and since != start:
            faults["status_since"] = gettext("%s is after today.") % since
    if "start_date" in faults:
        return
    for column in not_before_start:
        if start and (day := values.get(column)) and day < start:
            faults[column] = gettext("%s is before the start date.") % day


def check_reviews(
    values: Values, faults: dict[str, str], dues: dict[str, date], section: Reviews
) -> None:
    """Add to `faults` each due date that the row's status or program needs or rules out."""
    status, program = values.get("status"), values.get("programme")
    if ReviewKind.PAPER in dues and program and not section.programmes[program].paper_months:
        faults["paper_due"] = gettext("%s has no paper reviews.") % program
    if status in LIVE and ReviewKind.RENEWAL not in dues:
        faults.setdefault(
            "renewal_due", gettext("An active or suspended agreement needs a renewal due date.")
        )
    elif status and status not in LIVE:
        for kind in dues:
            faults[f"{kind}_due"] = (
                gettext("An agreement that is %s has no open review. Leave this cell blank.")
                % status
            )


class Staff:
    """Finds the people that rows name, and checks their roles with one query for each office."""

    def __init__(self) -> None:
        self.people = people_by_username()
        self._roles: dict[int, set[tuple[int, str]]] = {}

    def owner(self, values: Values, office: Office | None) -> Person:
        """Return the row's caseworker, who must be able to own cases in its office."""
        person = self._person(values["caseworker"], "caseworker")
        if office and not self._holds(person, office, *CASE_OWNERS):
            raise BadCell(
                "caseworker",
                gettext("%(name)s is not a caseworker or supervisor for %(office)s.")
                % {"name": person.username, "office": office.code},
            )
        return person

    def let_in(self, values: Values, office: Office | None) -> list[Person]:
        """Return the people that the row's case is restricted to. One must be a supervisor."""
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
        if office.pk not in self._roles:
            grants = OfficeGrant.objects.over(office, *CASE_OWNERS, include_disabled=True)
            self._roles[office.pk] = set(grants.values_list("user", "permission__codename"))
        return not self._roles[office.pk].isdisjoint(product([person.pk], roles))
