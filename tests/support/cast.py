"""The fixed cast. ALDER and BIRCH are in the north, and CEDAR is in the south."""

from django.contrib.auth.hashers import PBKDF2PasswordHasher

from workbench.authority import policy
from workbench.authority.models import Person
from workbench.demo.acting import import_rows
from workbench.imports.importer import Options
from workbench.installation import installing
from workbench.people import invitations

PASSWORD = "a long test password"
TIME_ZONE = "America/New_York"

OFFICES = [
    ("STATE", "State Office", "state", ""),
    ("R-N", "North Region", "regional", "STATE"),
    ("R-S", "South Region", "regional", "STATE"),
    ("ALDER", "Alder County", "county", "R-N"),
    ("BIRCH", "Birch County", "county", "R-N"),
    ("CEDAR", "Cedar County", "county", "R-S"),
]
GRANTS = [
    ("caseworker", "caseworker", "ALDER"),
    ("caseworker2", "caseworker", "ALDER"),
    ("supervisor", "supervisor", "ALDER"),
    ("supervisor2", "supervisor", "ALDER"),
    ("birch.worker", "caseworker", "BIRCH"),
    ("cedar.worker", "caseworker", "CEDAR"),
    ("outsider", "supervisor", "CEDAR"),
    ("regional", "supervisor", "R-N"),
    ("state.lead", "supervisor", "STATE"),
    # A county supervisor who is also a state auditor is not a state supervisor.
    ("dual", "supervisor", "CEDAR"),
    ("dual", "auditor", "STATE"),
    ("finance", "finance", "STATE"),
    ("finance2", "finance", "STATE"),
    ("auditor", "auditor", "STATE"),
    ("release", "release", "STATE"),
    ("release2", "release", "STATE"),
    ("admin", "administrator", "STATE"),
    ("admin2", "administrator", "STATE"),
]

EVERYONE = frozenset(username for username, _role, _office in GRANTS)
# Who stands where towards a case in ALDER.
REGIONAL_SUPERVISORS = frozenset({"regional", "state.lead"})
SUPERVISORS = REGIONAL_SUPERVISORS | {"supervisor", "supervisor2"}
AUDITORS = frozenset({"auditor", "dual"})
FINANCE = frozenset({"finance", "finance2"})
READERS = SUPERVISORS | AUDITORS | FINANCE | {"caseworker", "caseworker2"}
ADMINISTRATORS = frozenset({"admin", "admin2"})
RELEASE = frozenset({"release", "release2"})


def person(username):
    return Person.objects.get(username=username)


def name_of(username):
    return username.replace(".", " ").title()


def install():
    installing.migrate()
    installing.install(policy.default_text(time_zone=TIME_ZONE, currency="USD"))
    columns = ("code", "name", "level", "parent")
    import_rows("offices", [dict(zip(columns, row, strict=True)) for row in OFFICES], Options())
    staff = [
        {"username": u, "name": name_of(u), "email": f"{u}@example.org", "role": role, "office": at}
        for u, role, at in GRANTS
    ]
    import_rows("staff", staff, Options())
    # The product's own hash, with few rounds, so that its real processes accept it too.
    hashed = PBKDF2PasswordHasher().encode(PASSWORD, "salt" * 6, iterations=1)
    for username in EVERYONE:
        invitations.accept(invitations.invite(username), hashed_password=hashed)
