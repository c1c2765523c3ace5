"""The steps that make a new installation ready for real families."""

from collections.abc import Iterator
from typing import NamedTuple

from django.urls import reverse
from django.utils.translation import gettext as _

from deliveries.codes import ChannelName
from deliveries.kinds import KIND_LABELS
from deliveries.labels import language_name
from deliveries.ledger.models import Channel
from deliveries.policy import Notices
from deliveries.sending.actions import tested_at
from deliveries.sending.channels import is_configured
from workbench.authority.access import AccessContext
from workbench.authority.models import Case, Office, OfficeGrant
from workbench.authority.models.people import NO_PHONE
from workbench.authority.roles import Role
from workbench.people.queries import never_used, state_holders
from workbench.policies.queries import languages_with_default_name
from workbench.ui.offers import offer


class SetupStep(NamedTuple):
    label: str
    url: str
    how: str
    is_done: bool
    who: str = ""  # Blank if the administrator does it.


def setup_steps(access: AccessContext) -> list[SetupStep]:
    """Return every step in order, or none once all are done."""
    steps = [*_agency(access), *_channels(access)]
    return [] if all(step.is_done for step in steps) else steps


def _agency(access: AccessContext) -> Iterator[SetupStep]:
    unnamed = languages_with_default_name(access.policy)
    names = ", ".join(language_name(each, access.policy) for each in unnamed)
    how = _("Notices are signed with a sample name until you publish its name in: %s.") % names
    yield SetupStep(
        _("Name your agency"), offer(access, "policy.name_agency").url, how, not unnamed
    )

    # An upgrade adds no Spanish beside wording that the agency wrote itself.
    languages, wordings = set(access.policy.agency.languages), access.policy[Notices].wording
    if kinds := [str(KIND_LABELS[k]) for k in wordings if languages - wordings[k].body.keys()]:
        how = _("These notices lack one of your languages: %s.") % "; ".join(kinds)
        yield SetupStep(_("Translate your notices"), reverse("wordings"), how, is_done=False)

    has_cases = Case.objects.filter(restricted=False).exists()
    # An agency that has only its state office shows so by having cases.
    has_offices = has_cases or Office.objects.exclude(parent=None).exists()
    how = _("Add each region and county, or import a file of them.")
    yield SetupStep(_("Add your offices"), reverse("offices"), how, has_offices)

    silent = Office.objects.filter(NO_PHONE, is_closed=False).order_by("pk").first()
    url = offer(access, "office.set_contact", silent).url if silent else reverse("offices")
    how = _("Notices tell families whom to call. An office with no number uses the one above it.")
    yield SetupStep(_("Give your offices phone numbers"), url, how, not silent)

    people = reverse("people")
    holders = {
        role: OfficeGrant.objects.over(Office.objects.all(), role).holders()
        for role in (Role.CASEWORKER, Role.SUPERVISOR, Role.FINANCE)
    }
    how = _("You need at least a caseworker, a supervisor and someone in finance.")
    is_staffed = all(each.exists() for each in holders.values())
    yield SetupStep(_("Add your staff"), people, how, is_staffed)

    how = _("Nobody can change their own access, and you may need someone to stand in for you.")
    has_two = state_holders(Role.ADMINISTRATOR).count() > 1
    yield SetupStep(_("Appoint a second administrator"), people, how, has_two)

    how = _("They pause the workbench for upgrades. Each one needs two people.")
    has_two = state_holders(Role.RELEASE).count() > 1
    yield SetupStep(_("Give two people the release role"), people, how, has_two)

    how = _("Give each person a password link. This step is done once a supervisor can sign in.")
    can_sign_in = holders[Role.SUPERVISOR].exclude(never_used()).exists()
    yield SetupStep(_("Invite your staff"), f"{people}?tab=new", how, can_sign_in)

    how = _("Upload a spreadsheet of them. If an old system sends notices, stop it first.")
    yield SetupStep(_("Import your agreements"), reverse("imports"), how, has_cases)


def _channels(access: AccessContext) -> Iterator[SetupStep]:
    """Yield the steps for email, and for each other channel that is set up."""
    yield SetupStep(
        _("Connect your mail server"),
        reverse("deliveries"),
        _("Set EMAIL_URL and WORKBENCH_FROM_EMAIL on the server, then restart the workbench."),
        is_configured(ChannelName.EMAIL),
        _("Whoever runs the server"),
    )
    for channel in Channel.visible_to(access).order_by("pk"):
        if channel.name != ChannelName.EMAIL and not is_configured(channel.name):
            continue
        if channel.name == ChannelName.WEBHOOK:
            url = reverse("agreements")
            how = _("Once the server has a test endpoint, change a test agreement's status.")
        else:
            url = reverse("recipients")
            how = _(
                "Make a test agreement for a colleague, mark them as a test recipient, and "
                "send them a notice."
            )
        # The Go live form refuses a channel that has had no test.
        is_tested = channel.is_live or bool(tested_at(channel))
        yield SetupStep(_("Send a test: %s") % channel, url, how, is_tested, _("A supervisor"))

        how = _("Families receive nothing this way until you do. Then all that is waiting is sent.")
        url = offer(access, "channel.go_live", channel).url
        yield SetupStep(_("Go live: %s") % channel, url, how, channel.is_live)
