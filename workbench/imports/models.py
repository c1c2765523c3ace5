from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext
from workbench.authority.models import Person, Place, Subject
from workbench.database.guards import guard, kept, only_moves, revised
from workbench.files.models import StoredFile


class UploadState(models.TextChoices):
    CHECKING = "checking", _("Checking")
    READY = "ready", _("Ready to import")
    IMPORTING = "importing", _("Importing")
    DONE = "done", _("Imported")
    FAILED = "failed", _("Not imported")


MOVES: dict[str, list[UploadState]] = {
    UploadState.CHECKING: [UploadState.READY, UploadState.FAILED],
    UploadState.READY: [UploadState.IMPORTING],
    UploadState.IMPORTING: [UploadState.DONE, UploadState.FAILED],
}
BUSY_STATES = (UploadState.CHECKING, UploadState.IMPORTING)


class Upload(Subject):
    """A file that was uploaded for import, with its preview or its result."""

    kind = models.CharField()
    file = models.OneToOneField(StoredFile, models.PROTECT)
    date_order = models.CharField(blank=True)
    encoding = models.CharField(blank=True, default="")
    payable_from = models.DateField(null=True)
    uploaded_by = models.ForeignKey(Person, models.PROTECT, related_name="+")
    uploaded_at = models.DateTimeField()
    state = models.CharField(choices=UploadState, default=UploadState.CHECKING)
    summary = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    problems = models.JSONField(default=list)
    revision = models.PositiveIntegerField(default=1)

    url_name = "upload"
    loaded_with = ("file", "uploaded_by")
    TONES = {
        "checking": "info",
        "ready": "warn",
        "importing": "info",
        "done": "good",
        "failed": "bad",
    }

    class Meta:
        triggers = [guard(), kept(), revised(), only_moves("state", MOVES)]

    def __str__(self) -> str:
        return self.file.name

    @classmethod
    def visible_to(cls, access: AccessContext) -> models.QuerySet["Upload"]:
        """Return only their own uploads, because an upload's problems quote the file."""
        uploads = cls.objects.all()
        if access.is_machine:
            return uploads
        return uploads.filter(uploaded_by=access.person) if access.grants else uploads.none()

    @property
    def place(self) -> Place:
        return Place(owner=self.uploaded_by)

    @property
    def is_busy(self) -> bool:
        return self.state in BUSY_STATES

    @property
    def progress_key(self) -> str:
        """The cache key under which the worker reports its progress."""
        return f"upload:{self.pk}:{self.state}"
