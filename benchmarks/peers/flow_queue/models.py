from django.db import models
from viewflow.workflow.models import Process

from benchmarks.peers.items import AbstractItem, AbstractOffice


class Office(AbstractOffice):
    class Meta:
        permissions = [("approve", "May approve its reviews")]


class Review(AbstractItem, Process):
    approved = models.BooleanField(db_default=False)
