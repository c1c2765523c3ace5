"""The authentication backend behind `person.has_perm(permission, office_or_case)`."""

from django.db.models import Model
from guardian.backends import ObjectPermissionBackend, check_user_support

from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.authority.models import Case, Office, OfficeGrant, Person


class OfficeTreeBackend(ObjectPermissionBackend):
    """guardian's backend, extended with the office tree and restricted cases.

    It reads the database on every call, so no answer outlives a revoked grant or a moved office.
    It never reads guardian's generic tables or Django's groups, which have no guard trigger.
    """

    def has_perm(self, user_obj: Person, perm: str, obj: Model | None = None) -> bool:
        codename = perm.removeprefix(f"{Office._meta.app_label}.")
        return codename in self.get_all_permissions(user_obj, obj)

    def get_all_permissions(self, user_obj: Person, obj: Model | None = None) -> set[str]:
        """Return the roles held over an office, or `view_case` for a case that they may see."""
        is_supported, person = check_user_support(user_obj)
        if is_supported and isinstance(obj, Office):
            grants = OfficeGrant.objects.over(Office.objects.filter(pk=obj.pk)).filter(user=person)
            return set(grants.values_list("permission__codename", flat=True))
        if is_supported and isinstance(obj, Case):
            visible = Case.visible_to(AccessContext.of(Actor.of(person)))
            return {"view_case"} if visible.filter(pk=obj.pk).exists() else set()
        return set()

    def get_group_permissions(self, user_obj: Person, obj: Model | None = None) -> set[str]:
        return set()
