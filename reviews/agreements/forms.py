from collections.abc import Sequence
from functools import partial
from typing import Any, cast

from django import forms
from django.db.models import QuerySet
from django.utils.choices import CallableChoiceIterator
from django.utils.translation import gettext_lazy as _

from reviews.agreements import queries
from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.authority.forms import ActionForm
from workbench.authority.models import Office, OfficeGrant, Person, Subject
from workbench.authority.roles import CASE_OWNERS, CASE_READERS, RANK, Role
from workbench.forms.fields import NoteField
from workbench.forms.widgets import LongSelect


class NoteForm(ActionForm):
    """A form whose last field is a note for the history."""

    note = NoteField(
        label=_("Note (optional)"),
        help_text=_("This goes in the history. The family does not see it."),
        required=False,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["note"] = self.fields.pop("note")


class OwnerField(forms.ModelChoiceField):  # type: ignore[type-arg]
    """A choice of caseworker, with the people grouped by office."""

    widget = LongSelect
    default_error_messages = {
        "required": _("Choose a caseworker."),
        "invalid_choice": _("Choose someone who is a caseworker or supervisor for this office."),
    }

    def __init__(self) -> None:
        super().__init__(None, label=_("Caseworker"), empty_label=_("Choose a person"))

    def accept_staff_of(self, offices: QuerySet[Office] | Office) -> None:
        """Accept and list everyone who could own a case in any of these offices."""
        self.queryset = queries.staff_with_role(offices, *CASE_OWNERS)
        self.list_staff_of(offices)

    def list_staff_of(self, offices: QuerySet[Office] | Office) -> None:
        """List only the staff of these offices, without changing who is accepted."""
        self.widget.choices = CallableChoiceIterator(partial(self._by_office, offices))

    def _by_office(self, offices: QuerySet[Office] | Office) -> list[tuple[str, Any]]:
        grants = OfficeGrant.objects.over(offices, *CASE_OWNERS)
        groups: dict[tuple[int, str], dict[int, str]] = {}
        for level, office, pk, name, username in grants.order_by("user__name", "user").values_list(
            "content_object__level", "content_object__label", "user", "user__name", "user__username"
        ):
            groups.setdefault((RANK[level], office), {})[pk] = f"{name} ({username})"
        in_order = [(office, people) for (_rank, office), people in sorted(groups.items())]
        return [("", self.empty_label), *in_order]


class AssignForm(NoteForm):
    owner = OwnerField()

    def configure_fields(self) -> None:
        if self.subject is None:
            offices = queries.offices_for(self.access, "agreement.assign")
        else:
            offices = Office.objects.filter(pk=self.subject.place.office_id)
        self.owner_field.accept_staff_of(offices)

    def narrow_to_rows(self, rows: Sequence[Subject]) -> None:
        offices = Office.objects.filter(pk__in={row.place.office_id for row in rows})
        self.owner_field.list_staff_of(offices)

    @property
    def owner_field(self) -> OwnerField:
        return cast(OwnerField, self.fields["owner"])

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if "owner" in answers:
            answers["owner_access"] = AccessContext.of(Actor.of(answers["owner"]))
        return answers


class TransferForm(AssignForm):
    office = forms.ModelChoiceField(
        Office.objects.none(),
        label=_("New office"),
        widget=LongSelect,
        empty_label=_("Choose an office"),
        error_messages={
            "required": _("Choose an office."),
            "invalid_choice": _("Choose another office that you supervise."),
        },
    )

    field_order = ["office"]

    def configure_fields(self) -> None:
        offices = queries.offices_for(self.access, "agreement.transfer")
        others = offices.filter(is_closed=False).exclude(pk=self.subject.case.office_id)
        cast("forms.ModelChoiceField[Office]", self.fields["office"]).queryset = others
        self.owner_field.accept_staff_of(others)
        self.fields["owner"].help_text = _("Someone who works for the new office.")


class RestrictForm(NoteForm):
    people = forms.ModelMultipleChoiceField(
        Person.objects.none(),
        label=_("Who else has access"),
        help_text=_(
            "You, the caseworker and state auditors always have access. Add a second supervisor, "
            "who can approve your findings. Add someone in finance, or the family cannot be paid."
        ),
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    def configure_fields(self) -> None:
        case = self.subject.case
        readers = queries.staff_with_role(case.office, *CASE_READERS)
        others = readers.exclude(pk__in=[self.access.person.pk, case.owner_id])
        cast("forms.ModelChoiceField[Person]", self.fields["people"]).queryset = others
        # The family is paid only if someone in finance can see the case.
        finance = queries.staff_with_role(case.office, Role.FINANCE)
        self.initial = {"people": list(queries.people_let_in(case) if case.restricted else finance)}

    def clean_people(self) -> set[Person]:
        case = self.subject.case
        people = {*self.cleaned_data["people"], self.access.person, case.owner}
        if people.isdisjoint(queries.staff_with_role(case.office, Role.SUPERVISOR)):
            raise forms.ValidationError(_("Give access to at least one supervisor."))
        return people
