from workbench.authority.models.capabilities import Capability, KeptFile, KeptPart
from workbench.authority.models.cases import Case, CaseGrant
from workbench.authority.models.installation import Gate, Installation, PolicyVersion
from workbench.authority.models.people import Office, OfficeGrant, Person
from workbench.authority.models.subjects import Place, Subject

__all__ = [
    "Capability",
    "Case",
    "CaseGrant",
    "Gate",
    "Installation",
    "KeptFile",
    "KeptPart",
    "Office",
    "OfficeGrant",
    "Person",
    "Place",
    "PolicyVersion",
    "Subject",
]
