from tests.matrix import without_form

without_form("journal.seal")
