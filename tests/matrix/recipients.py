from tests.matrix import Try, action, page, without_form
from tests.matrix.workbench import with_a_notice
from tests.support import cast, make, messages, stuck
from tests.support.cast import EVERYONE, READERS, SUPERVISORS
from workbench.demo.acting import act

STAFF = SUPERVISORS | {"caseworker"}
REASON = {"reason": "They asked."}

without_form("recipient.renew", "recipient.follow_address", "recipient.follow_decision")
without_form("recipient.follow_merge", "agreement.merge_caregiver", "agreement.redirect_payments")

page("recipients", open_to=EVERYONE)(with_a_notice("recipients"))


@page("recipient", open_to=READERS)
def recipient():
    agreement = make.agreement()
    make.notice(agreement)
    messages.activated(agreement)
    return agreement.caregiver.get_absolute_url()


@action("recipient.change", allowed=STAFF)
def change():
    answers = {"channel": "email", "address": "new@example.org", "consent": "on", "language": "en"}
    return Try(make.agreement().caregiver, answers)


@action("recipient.rename", allowed=SUPERVISORS)
def rename():
    return Try(make.agreement().caregiver, {"name": "Renamed Caregiver", **REASON})


@action("recipient.correct_payee_id", allowed=SUPERVISORS)
def correct_payee_id():
    caregiver = make.agreement().caregiver
    return Try(caregiver, {"payee_id": f"NEW-{caregiver.pk}", **REASON})


@action("recipient.change_owner", allowed=STAFF)
def change_owner():
    return Try(make.agreement().caregiver, {"owner": cast.person("caseworker2").pk})


@action("recipient.confirm_address", allowed=STAFF)
def confirm_address():
    row = stuck.delivered()
    act(cast.person("supervisor"), "delivery.find", row, arrived="no", evidence="It bounced.")
    return Try(row.recipient, REASON)


@action("recipient.record_death", allowed=SUPERVISORS, during_pause=True)
def record_death():
    return Try(make.agreement().caregiver, {"death": "estate", **REASON})


@action("recipient.undo_death", allowed=SUPERVISORS)
def undo_death():
    recipient = make.agreement().caregiver
    act(cast.person("supervisor"), "recipient.record_death", recipient, death="nobody", **REASON)
    return Try(recipient, REASON)


@action("recipient.merge", allowed=SUPERVISORS)
def merge():
    kept = make.agreement().caregiver
    duplicate = make.agreement(address=kept.address).caregiver
    return Try(kept, {"duplicate": f"{duplicate.pk}:{duplicate.epoch}", **REASON})


def switch(there, back, *, during_pause, allowed=STAFF):
    def switched():
        recipient = make.agreement().caregiver
        act(cast.person("supervisor"), there, recipient, **REASON)
        return Try(recipient, REASON)

    action(there, allowed=allowed, during_pause=during_pause)(
        lambda: Try(make.notice().recipient, {**REASON, "reissue": "on"})
    )
    action(back, allowed=STAFF)(switched)


switch("recipient.withdraw_consent", "recipient.give_consent", during_pause=True)
switch("recipient.disable", "recipient.enable", during_pause=True)
switch("recipient.place_hold", "recipient.clear_hold", during_pause=True)
switch("recipient.mark_test", "recipient.unmark_test", during_pause=False, allowed=SUPERVISORS)
