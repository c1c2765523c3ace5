"""Everything that may write during a pause. The coverage test tries all the rest."""

ACTIONS = {
    "getting in": """
        account.sign_in account.sign_out account.invite account.accept account.password
        account.appoint account.rehash account.link account.enrol account.use_code
        account.renew_codes account.remove_factor account.reset_factor grant.release
        account.allow""",
    "the journal's own": "export journal.seal journal.verify",
    "taking authority away": """
        grant.revoke person.disable account.unlink client.revoke client.revoke_key
        organization.revoke recipient.disable recipient.withdraw_consent recipient.place_hold
        recipient.record_death channel.rehearse agreement.restrict""",
    "the outcome of what was in flight": """
        delivery.finish command.finish import.report sweep.report letters.posted
        letters.not_posted letter.settle""",
    "the cutover's own": """
        install cutover.pause cutover.approve cutover.tick cutover.untick cutover.record
        cutover.verify cutover.report cutover.alert cutover.extend cutover.recover cutover.replace
        cutover.resume cutover.roll_back""",
    "it writes after closing the gate, but refuses to begin in a pause": "cutover.start",
    "catching up after a restore": """
        cutover.restore restore.confirm_access restore.confirm_payments restore.confirm_served
        restore.list_paid restore.list_served restore.paid restore.paid_many payment.count""",
    "classifying commands": """
        import.commands older.apply older.quarantine older.recovery older.success
        older.link older.read_receipt older.agree
        older.success_many older.not_done older.approve pending.classify pending.classify_many""",
    "a command that a release owner names": """
        pending.recover pending.settle older.send_again command.recover""",
}

URLS = {
    "judged action by action": "do",
    "getting in": """
        account_login account_logout invitation mfa_authenticate first_factor new_factor
        single_sign_on openid_connect_callback""",
    "downloads, which are journalled": "export export_xlsx batch_file seal_file release_report",
}

API = {}  # Replays and evidence answer, and write nothing.

COMMANDS = {
    "getting in": "invite appoint allow reset_factor",
    "the journal's own": "export seal verify",
    "the cutover's own": "init pause restore finish_restore",
    "the outcome of what was in flight": "process_upload",
    "they run the rest, and are tried under load": "serve web worker",
    "it has an installation of its own": "demo",
}

JOBS = {
    "the journal's own": "seals.seal",
    "the cutover's own": "cutover.tasks.verify_journal cutover.tasks.alert_owners",
    "the outcome of what was in flight": """
        workbench.imports.tasks.process_upload workbench.imports.tasks.fail_abandoned_uploads
        reviews.sweep.tasks.execute_sweep""",
}


def names(reasons):
    return {name for listed in reasons.values() for name in listed.split()}
