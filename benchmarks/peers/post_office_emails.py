"""django-post-office: one process, with a thread and a connection for each sender."""

import logging

from benchmarks import letter
from benchmarks.peers import site


def main(many: int, senders: int, port: int, is_restart: bool = False, batch: int = 100) -> None:
    """Send the emails. It reconnects for each `batch`, and repeats a whole one after a crash."""
    site.set_up(
        ["post_office"],
        EMAIL_HOST="127.0.0.1",
        EMAIL_PORT=port,
        POST_OFFICE={"THREADS_PER_PROCESS": senders, "BATCH_SIZE": batch},
    )
    from post_office import mail
    from post_office.models import STATUS, Email

    logging.disable(logging.INFO)
    if not is_restart:
        common = {"from_email": letter.SENDER, "to": [letter.ADDRESS], "subject": letter.SUBJECT}
        Email.objects.bulk_create(
            Email(message=letter.body(n), status=STATUS.queued, **common) for n in range(many)
        )
    while any(mail.send_queued()):
        pass
