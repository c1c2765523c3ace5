"""Each office has a group, which is granted the office and its items. The state's has them all."""

from django.contrib.auth.models import Group, Permission, User

from benchmarks.peers import items, site
from benchmarks.peers.admin_queue.models import Office

STATE = 0


def seed(open_items: list[int]) -> None:
    offices = range(1, len(open_items) + 1)
    Office.objects.bulk_create(Office(pk=pk, name=f"County {pk}") for pk in offices)
    Group.objects.bulk_create(Group(pk=pk, name=f"Office {pk}") for pk in (STATE, *offices))
    for username, group in (("county", 1), ("state", STATE)):
        User.objects.create(username=username, is_staff=True).groups.add(group)
    site.seed(
        [
            f"""INSERT INTO admin_queue_item (id, {items.COLUMNS})
                SELECT id, {items.VALUES} FROM ({items.ROWS}) AS rows""",
            _grants("item", group="office_id"),
            _grants("item", group=STATE),
            _grants("office", group="id"),
            _grants("office", group=STATE),
        ],
        open_items=open_items,
    )


def _grants(model: str, *, group: object) -> str:
    permission = Permission.objects.get(codename=f"view_{model}")
    return f"""INSERT INTO admin_queue_{model}groupgrant
        (group_id, permission_id, content_object_id)
        SELECT {group}, {permission.pk}, id FROM admin_queue_{model}"""
