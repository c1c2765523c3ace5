from collections.abc import Iterator

from django.db import models

from workbench.database.guards import append_only, guard


class StoredFile(models.Model):
    """An uploaded file. The record that refers to it decides who may read it."""

    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    digest = models.CharField(max_length=64)

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return self.name

    def chunks(self) -> Iterator[bytes]:
        for pk in list(self.parts.order_by("pk").values_list("pk", flat=True)):
            yield bytes(Part.objects.get(pk=pk).data)


class Part(models.Model):
    """One piece of a file, so that no process has to hold a whole file in memory."""

    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="parts")
    data = models.BinaryField()

    class Meta:
        triggers = [guard(), append_only()]

    def __str__(self) -> str:
        return f"Part {self.pk}"
