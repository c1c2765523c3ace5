from argparse import ArgumentParser
from difflib import get_close_matches
from typing import Any
from zoneinfo import available_timezones

from django.conf import settings
from django.core.management import CommandError

from workbench.authority import policy
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.installation import installing
from workbench.runtime import command


class Command(command.Command):
    help = "Set up the database, keys and default policy. Safe to repeat; it also upgrades."
    needs_installation = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--time-zone", help="the agency's, such as America/Chicago")
        parser.add_argument("--currency", type=str.upper, help="its code, such as USD")

    def handle(self, *, time_zone: str | None, currency: str | None, **options: Any) -> None:
        time_zone = time_zone and _known_zone(time_zone)
        if installing.existing():
            installing.refuse_demo()
            installing.require_own_key()
            upgraded = installing.upgrade()
            in_force = AccessContext.of(HOST).policy
            if upgraded.changed:
                self.stdout.write(
                    f"Published policy version {in_force.version}, which adds or updates:"
                )
                self.stdout.write("\n".join(f"  {name}" for name in upgraded.summary))
            if own := upgraded.without_spanish:
                self.stdout.write(
                    "Your own wording is kept, and has no Spanish. Until an administrator "
                    "translates it, families who read Spanish get it as it is:"
                )
                self.stdout.write("\n".join(f"  {'.'.join(keys)}" for keys in own))
            agency = in_force.agency
            configured = f"{agency.time_zone.key} and {agency.currency}"
            if (
                f"{time_zone or agency.time_zone.key} and {currency or agency.currency}"
                != configured
            ):
                raise CommandError(
                    f"This installation uses {configured}, which init does not change."
                )
            self.stdout.write(f"Already set up, with {configured}. The database is up to date.")
            return
        if installing.has_foreign_tables():  # A restore would replace those too.
            raise CommandError("The database holds another program's tables. Use an empty one.")
        text = policy.default_text(
            time_zone=time_zone
            or _known_zone(_ask("Time zone, such as America/Chicago", "--time-zone")),
            currency=currency or _ask("Currency, such as USD", "--currency").upper(),
        )
        policy.parse(text)
        installing.migrate()
        installing.install(text)
        self.stdout.write(
            f"Set up in {settings.DATA_DIR}.\n"
            "Next: import offices, staff and agreements, invite people, and serve."
        )


def _known_zone(typed: str) -> str:
    # `localtime` is whatever each machine is set to, and machines must agree on the business day.
    zones = {zone.lower(): zone for zone in available_timezones() - {"localtime", "Factory"}}
    wanted = typed.lower().replace(" ", "_")
    if wanted in zones:
        return zones[wanted]
    by_city = [zone for zone in sorted(zones) if zone.endswith(f"/{wanted}")]
    similar = by_city or get_close_matches(wanted, zones, n=1, cutoff=0.8)
    hint = f"Did you mean {zones[similar[0]]}?" if similar else "Give one such as America/Chicago."
    raise CommandError(f"There is no time zone called {typed!r}. {hint}")


def _ask(question: str, option: str) -> str:
    try:
        return input(f"{question}: ").strip()
    except EOFError:
        raise CommandError(f"\nThere was no answer. Give {option}.") from None
