"""A process that amends an agreement of its own many times, and rolls some attempts back."""

import sys
import time
from contextlib import suppress
from random import Random

import django


class ChangedMyMind(Exception):
    pass


def amend(case_id, times):
    from reviews.agreements.models import Agreement
    from reviews.lifecycle import store
    from tests.support import cast
    from workbench.authority.actors import Actor
    from workbench.authority.transaction import authority

    actor, random = Actor.of(cast.person("supervisor")), Random(case_id)
    for amount in range(1, times + 1):
        with suppress(ChangedMyMind), authority("agreement.amend", actor=actor) as current:
            Agreement.lock([case_id])
            agreement = Agreement.load(current.access, case_id)
            proof, today = current.prove(agreement), current.access.today
            store.amend(agreement, amount, today, proof=proof)
            current.journal.flush()  # It now holds an id, while others take theirs and commit.
            time.sleep(random.random() * 0.05)
            if amount % 5 == 0:
                raise ChangedMyMind


if __name__ == "__main__":
    django.setup()
    amend(*map(int, sys.argv[1:]))
