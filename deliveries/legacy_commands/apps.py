from django.apps import AppConfig


class LegacyCommandsConfig(AppConfig):
    name = "deliveries.legacy_commands"
    label = "older"  # Its tables and migrations are stored under this label.

    def ready(self) -> None:
        from deliveries.hold_api import unversioned
        from deliveries.legacy_commands import served

        unversioned.answer_with(served.imported_receipt)
        unversioned.guard_with(served.refuse_repeats)
