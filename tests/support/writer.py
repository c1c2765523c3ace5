"""A process that writes as fast as it can. It prints "refused" on first meeting a pause."""

import sys

import django


def write_until_paused(case_id):
    from django.db.models import F

    from tests.support import cast
    from workbench.authority.actors import Actor
    from workbench.authority.models import Case
    from workbench.authority.refusals import Paused
    from workbench.authority.transaction import authority

    actor = Actor.of(cast.person("supervisor"))
    while True:
        try:
            with authority("agreement.amend", actor=actor) as current:
                Case.lock([case_id])
                case = Case.load(current.access, case_id)
                proof = current.prove(case.agreement)
                Case.objects.filter(pk=case_id).update(revision=F("revision") + 1)
                proof.record(case)
        except Paused:
            print("refused")
            return


if __name__ == "__main__":
    django.setup()
    write_until_paused(int(sys.argv[1]))
