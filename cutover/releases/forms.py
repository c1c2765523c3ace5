from datetime import UTC, datetime
from typing import Any, cast

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.releases.models import MAX_CHECKPOINT_DELAY, MAX_NOTICE_PERIOD
from cutover.releases.runbook.forms import PUBLIC_TEXT_HELP, RunbookForm
from deliveries.clients.models import Client
from workbench.authority.clock import business_day
from workbench.authority.forms import ActionForm
from workbench.authority.models import Person
from workbench.authority.roles import Role
from workbench.forms.fields import DayField, NoteField
from workbench.people.queries import state_holders
from workbench.ui import formats

RETIREMENT_FIELDS = ("retires", "published_on", "notice_ends_on")
MODEL_FIELDS = ("reason", "cutover_at", "checkpoint_at", "covers", *RETIREMENT_FIELDS[1:])


class LocalDateTimeField(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")
    input_formats = ["%Y-%m-%dT%H:%M"]
    default_error_messages = {
        "required": _("Give a date and a time."),
        "invalid": _("Give a real date and time, such as 2027-01-31 22:00."),
    }

    def to_python(self, value: Any) -> datetime | None:
        """Return the time in UTC, because local arithmetic is an hour out when clocks change."""
        try:
            moment = super().to_python(value)
            return moment and moment.astimezone(UTC)
        except OverflowError as error:
            raise forms.ValidationError(self.error_messages["invalid"]) from error


class PauseForm(ActionForm):
    reason = NoteField(
        label=_("Reason"),
        help_text=_("Everyone sees it at the top of every page during the pause."),
        max_length=300,
        error_messages={"required": _("Say why the workbench is being paused.")},
    )


class ReasonForm(ActionForm):
    reason = NoteField(
        label=_("Reason"), help_text=PUBLIC_TEXT_HELP, error_messages={"required": _("Say why.")}
    )


class PlanForm(RunbookForm, PauseForm):
    cutover_at = LocalDateTimeField(label=_("Cutover time"))
    checkpoint_at = LocalDateTimeField(
        label=_("Checkpoint"),
        help_text=_(
            "When you expect to be finished, at most four hours later. If the workbench is still "
            "paused then, the leads must decide what to do."
        ),
    )
    owners = forms.ModelMultipleChoiceField(
        Person.objects.none(),
        label=_("Leads"),
        help_text=_("Every one of them must approve."),
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": _("Choose at least one lead.")},
    )
    covers = NoteField(
        label=_("What changes"),
        help_text=PUBLIC_TEXT_HELP,
        error_messages={"required": _("Say what this release changes.")},
    )
    retires = forms.ModelMultipleChoiceField(
        Client.objects.none(),
        label=_("API clients to retire (optional)"),
        help_text=_(
            "After the cutover, they cannot reserve or confirm new payments. If you roll back, "
            "none is retired."
        ),
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    published_on = DayField(label=_("Their notice is published on"), required=False)
    notice_ends_on = DayField(
        label=_("Their notice period ends on"),
        help_text=_("At most 14 days after publication, and not before the cutover."),
        required=False,
    )

    field_order = ["reason", "covers", "cutover_at", "checkpoint_at", "owners"]
    field_order += [*RunbookForm.base_fields, *RETIREMENT_FIELDS]

    def configure_fields(self) -> None:
        super().configure_fields()
        access, release = self.access, self.subject
        zone = access.policy.agency.time_zone
        self.fields["cutover_at"].help_text = (
            gettext("In the agency's time zone, %s. It cannot be started earlier.") % zone
        )
        candidates = Person.objects.filter(username__in=self.release_staff).order_by("name")
        clients = Client.visible_to(access).filter(retired_at=None).order_by("name")
        for name, choices in (("owners", candidates), ("retires", clients)):
            cast("forms.ModelMultipleChoiceField[Any]", self.fields[name]).queryset = choices
        if release:
            self.initial.update({name: getattr(release, name) for name in MODEL_FIELDS})
            self.initial.update(owners=release.owned_by, retires=list(release.retires.all()))
        else:
            self.initial["owners"] = [access.person]
        if not clients.exists():
            for name in RETIREMENT_FIELDS:
                del self.fields[name]

    def clean(self) -> dict[str, Any]:
        cutover_at, checkpoint_at = map(self.cleaned_data.get, ("cutover_at", "checkpoint_at"))
        if cutover_at and checkpoint_at:
            self._check_times(cutover_at, checkpoint_at)
        if not self.cleaned_data.get("retires"):
            self.cleaned_data.update(retires=[], published_on=None, notice_ends_on=None)
        elif cutover_at and not self.has_error("checkpoint_at"):
            self._check_notice(cutover_at)
        return super().clean()

    def _check_times(self, cutover_at: datetime, checkpoint_at: datetime) -> None:
        if checkpoint_at <= cutover_at:
            self.add_error("checkpoint_at", _("The checkpoint must come after the cutover."))
        elif checkpoint_at - cutover_at > MAX_CHECKPOINT_DELAY:
            self.add_error(
                "checkpoint_at", _("The checkpoint can be at most four hours after the cutover.")
            )
        elif checkpoint_at <= self.access.now:
            self.add_error("checkpoint_at", _("That checkpoint has already passed."))

    def _check_notice(self, cutover_at: datetime) -> None:
        first, last = map(self.cleaned_data.get, RETIREMENT_FIELDS[1:])
        if not (first and last):
            name = "notice_ends_on" if first else "published_on"
            if not self.has_error(name):
                self.add_error(name, _("Retiring a client needs both dates of its notice."))
            return
        policy = self.access.policy
        day = business_day(cutover_at, policy.agency.time_zone)
        if last - first > MAX_NOTICE_PERIOD:
            message = gettext("The notice period can run for at most 14 days, to %s.")
            self.add_error(
                "notice_ends_on", message % formats.day(first + MAX_NOTICE_PERIOD, policy)
            )
        elif not first <= day <= last:
            message = gettext("The notice period must contain the cutover, on %s.")
            name = "published_on" if day < first else "notice_ends_on"
            self.add_error(name, message % formats.day(day, policy))


class ExtensionForm(ReasonForm):
    extend_to = LocalDateTimeField(
        label=_("New checkpoint"), help_text=_("At most four hours from now.")
    )

    field_order = ["extend_to"]

    def clean_extend_to(self) -> datetime:
        extend_to: datetime = self.cleaned_data["extend_to"]
        now, policy = self.access.now, self.access.policy
        if extend_to <= (earliest := max(now, self.subject.checkpoint_at)):
            message = gettext("The new checkpoint must be later than %s.")
            raise forms.ValidationError(message % formats.instant(earliest, policy))
        if extend_to > now + MAX_CHECKPOINT_DELAY:
            message = gettext("The new checkpoint can be no later than %s, four hours from now.")
            raise forms.ValidationError(
                message % formats.instant(now + MAX_CHECKPOINT_DELAY, policy)
            )
        return extend_to


class ReplacementForm(ActionForm):
    absent = forms.ModelChoiceField(
        Person.objects.none(),
        label=_("Lead who is absent"),
        widget=forms.RadioSelect,
        error_messages={"required": _("Choose the lead to replace.")},
    )
    successor = forms.ModelChoiceField(
        Person.objects.none(),
        label=_("Who takes their place"),
        widget=forms.RadioSelect,
        error_messages={"required": _("Choose who takes their place.")},
    )
    reason = ReasonForm.base_fields["reason"]

    def configure_fields(self) -> None:
        """Offer no other owner as successor, so that the number of approvals cannot fall."""
        owners = self.subject.owners.all()
        others = state_holders(Role.RELEASE).exclude(pk__in=owners)
        for name, people in (("absent", owners), ("successor", others)):
            field = cast("forms.ModelChoiceField[Person]", self.fields[name])
            field.queryset = people.order_by("name")
