"""The demo's offices, staff and agreements, as the files that an agency would import."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import product
from random import Random
from typing import Any

from workbench.authority.clock import add_months

TREES = "Alder Birch Cedar Elm Hazel Larch Maple Rowan Spruce Willow Aspen Beech Cherry Fir".split()
LAND = "Creek Falls Grove Hill Lake Mills Park Ridge Springs Valley Wood".split()
REGIONS = (
    "North South East West Central Coastal Highland Lakes Plains River Delta Border Forest Capital"
).split()
GIVEN = (
    "Ada Amir Ana Bo Chloé Dara Eli Eun-ji Femi Hana Idris Inés Jo Kai Lena Luca Maya Min-jun "
    "Nia Noël Omar Pia Quinn Ravi Rosa Sam Tariq Uma Vera Wren Yara Zoë"
).split()
FAMILY = (
    "Sample Example Placeholder Muster Ejemplo Demo Specimen Exemple Esempio Proef Modell "
    "O'Test Mockford Dummett Trial Voorbeeld"
).split()
AMOUNTS = [Decimal(text) for text in "433.00 512.75 588.00 612.50 701.25 845.00 1040.00".split()]

# The people to sign in as: username, name, role and office.
CAST = [
    ("caseworker", "Alder Caseworker", "caseworker", "ALDER"),
    ("supervisor", "Alder Supervisor", "supervisor", "ALDER"),
    ("supervisor2", "Second Alder Supervisor", "supervisor", "ALDER"),
    ("outsider", "Birch Supervisor", "supervisor", "BIRCH"),
    ("regional", "North Region Supervisor", "supervisor", "NORTH"),
    ("finance", "State Finance Officer", "finance", "STATE"),
    ("finance2", "Second Finance Officer", "finance", "STATE"),
    ("auditor", "State Auditor", "auditor", "STATE"),
    ("release", "Release Lead", "release", "STATE"),
    ("release2", "Second Release Lead", "release", "STATE"),
    ("admin", "State Administrator", "administrator", "STATE"),
    ("admin2", "Second State Administrator", "administrator", "STATE"),
]


@dataclass(frozen=True)
class Size:
    regions: int
    counties: int
    caseworkers: int  # In each county.
    agreements: int


SIZES = {
    "small": Size(regions=2, counties=6, caseworkers=3, agreements=300),
    "normal": Size(regions=14, counties=159, caseworkers=18, agreements=50_000),
    "large": Size(regions=14, counties=159, caseworkers=49, agreements=500_000),
}


def _contact(number: int, *, town: str) -> dict[str, str]:
    """Return an office's details. The numbers from 555-0100 to 555-0199 are kept for fiction."""
    return {
        "phone": f"(202) 555-01{number % 100:02}",
        "mailing_address": f"{100 + number} Sample Street\n{town}, ST 00000",
        "hours": "Mon-Fri 8:00-4:30",
    }


class Caseload:
    """Counties are dealt out to the regions in turn, so the first two are in different ones."""

    def __init__(self, size: Size, *, today: date, seed: int) -> None:
        self.size, self.today, self.random = size, today, Random(seed)
        names = [*TREES, *(f"{tree} {land}" for land, tree in product(LAND, TREES))]
        self.counties = {name.upper().replace(" ", "-"): name for name in names[: size.counties]}
        self.regions = REGIONS[: size.regions]

    def offices(self) -> Iterator[dict[str, Any]]:
        yield {"code": "STATE", "name": "State Office", "level": "state"} | _contact(
            0, town="Capital"
        )
        for name in self.regions:
            yield {
                "code": name.upper(),
                "name": f"{name} Region",
                "level": "regional",
                "parent": "STATE",
            }
        for index, (code, name) in enumerate(self.counties.items()):
            region = self.regions[index % len(self.regions)].upper()
            office = {"code": code, "name": f"{name} County", "level": "county", "parent": region}
            yield office | _contact(index + 1, town=name)

    def staff(self) -> Iterator[dict[str, Any]]:
        people = list(CAST)
        for code, name in self.counties.items():
            if code not in ("ALDER", "BIRCH"):
                people.append((f"{code.lower()}.lead", f"{name} Supervisor", "supervisor", code))
            for number, username in enumerate(self.caseworkers(code), start=1):
                if username != "caseworker":
                    people.append((username, f"{name} Caseworker {number}", "caseworker", code))
        for username, name, role, office in people:
            email = f"{username}@example.org"
            yield {
                "username": username,
                "name": name,
                "email": email,
                "role": role,
                "office": office,
            }

    def caseworkers(self, county: str) -> list[str]:
        usernames = [f"{county.lower()}.{n}" for n in range(1, self.size.caseworkers + 1)]
        return ["caseworker", *usernames[1:]] if county == "ALDER" else usernames

    def agreements(self, joined: Callable[[str], date] | None = None) -> Iterator[dict[str, Any]]:
        """Yield each as it stood on the day that its caseworker joined, or else as it is today."""
        # Counties differ in size as real ones do: a few large, and many small.
        weights = [1 / (rank + 1) ** 0.8 for rank in range(len(self.counties))]
        counties = self.random.choices(list(self.counties), weights, k=self.size.agreements)
        for number, county in enumerate(counties, start=10_001):
            caseworker = self.random.choice(self.caseworkers(county))
            # Each batch of letters is slow to make, so a demo with a past keeps them to one desk.
            letter_share = 0.08 if not joined else 0.15 if caseworker == "alder.2" else 0
            yield {
                "reference": f"{county[:3]}-{number}",
                "office": county,
                "caseworker": caseworker,
                "monthly_amount": self.random.choice(AMOUNTS),
                **self._family(number, county, letter_share),
                **self._course(joined(caseworker) if joined else self.today),
            }

    def _family(self, number: int, county: str, letter_share: float) -> dict[str, Any]:
        pick, family = self.random.choice, self.random.choice(FAMILY)
        by_email = self.random.random() >= letter_share
        return {
            "subject": f"{pick(GIVEN)} {family}",
            "recipient": f"{pick(GIVEN)} {family}",
            "payee_id": f"P-{number}",
            "channel": "email" if by_email else "letter",
            "address": f"caregiver{number}@example.org" if by_email else "",
            "postal_address": f"{number % 97 + 1} Example Road\n{self.counties[county]}, ST 00000",
            "consent": by_email,
            "language": self.random.choices(["en", "es", "ko"], [88, 9, 3])[0],
        }

    def _course(self, joined: date) -> dict[str, Any]:
        random, today = self.random, self.today
        programme = random.choices(
            ["guardianship", "relative-rate", "relative-care"],
            [2, 7, 1] if joined < today else [6, 3, 1],
        )[0]
        status = random.choices(["active", "suspended", "pending", "terminated"], [88, 4, 3, 5])[0]
        is_near = random.random() < (0.35 if joined == today else 0.28)
        days = random.randint(-45, 30) if is_near else random.randint(31, 364)
        # Nobody would have left an application or a suspension undecided for so long.
        if status in ("pending", "suspended") and joined < add_months(today, -6):
            status = "active"
        renewal_due = today + timedelta(days=days)
        if status == "suspended":
            renewal_due = joined + timedelta(days=random.randint(-150, -95))
        elif not is_near and add_months(renewal_due, -12) > joined:
            renewal_due = add_months(renewal_due, -12)
        start = min(joined, add_months(renewal_due, -12 * random.randint(1, 6)))
        course = {"programme": programme, "status": status, "start_date": start}
        if status == "pending":
            return course | {"programme": "guardianship", "start_date": today - timedelta(days=9)}
        if status == "terminated":
            reason = random.choice(["adoption", "left_home", "ineligible"])
            since = max(start, joined - timedelta(days=random.randint(20, 300)))
            return course | {"status_since": since, "status_reason": reason}
        course["renewal_due"] = renewal_due
        if status == "suspended":
            since = renewal_due + timedelta(days=random.randint(31, 90))
            return course | {"status_since": since, "status_reason": "review_overdue"}
        if programme != "relative-rate" and (renewal_due - joined).days > 150:
            course["paper_due"] = add_months(renewal_due, -6)
        if programme == "relative-rate" and random.random() < 0.05:
            course["per_diem_from"] = max(start, today - timedelta(days=random.randint(1, 25)))
        return course
