from django.db import models
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from benchmarks.peers.items import AbstractItem, AbstractOffice


class Office(AbstractOffice):
    pass


class Item(AbstractItem):
    class Meta:
        indexes = [
            models.Index(fields=["due_on", "id"]),
            models.Index(fields=["office", "due_on", "id"]),
        ]


class ItemUserGrant(UserObjectPermissionBase):
    content_object = models.ForeignKey(Item, models.CASCADE)


class ItemGroupGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Item, models.CASCADE)


class OfficeUserGrant(UserObjectPermissionBase):
    content_object = models.ForeignKey(Office, models.CASCADE)


class OfficeGroupGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Office, models.CASCADE)
