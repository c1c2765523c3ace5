"""An administrator edits a notice on a form."""

import tomllib

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from deliveries.kinds import COMMON_PLACEHOLDERS, KINDS
from tests.matrix.policies import proposal
from tests.support import make
from tests.support.answers import DONE, PAUSED, STALE, answer
from tests.support.desk import Desk, text
from tests.support.forms import filled_in, send_again
from workbench.authority.models import Gate, PolicyVersion
from workbench.policies.editing import set_value
from workbench.policies.placeholders import MEANINGS

BODY = "{greeting}\n\nPayments for {subject} stop on {effective_on}."


@pytest.fixture
def admin(agency):
    return Desk("admin")


def opened(desk, kind="suspended"):
    return desk.get(f"/policy/wording/{kind}/")


def save(desk, kind="suspended", **changes):
    response = send_again(desk, opened(desk, kind), **changes)
    assert answer(response) == DONE, text(response)
    return response


def latest():
    return PolicyVersion.objects.latest("pk")


def wording(kind="suspended"):
    return tomllib.loads(latest().text)["notices"]["wording"][kind]


def publish(by="admin"):
    Desk(by).do("policy.publish", latest(), reason="Agreed")


def test_every_placeholder_is_explained():
    used = {name for kind in KINDS.values() for name in kind.placeholders}
    assert MEANINGS.keys() == used | {*COMMON_PLACEHOLDERS}


def test_every_notice_opens_with_three_previews_and_saving_it_unchanged_is_refused(admin):
    for kind in (code for code, each in KINDS.items() if each.placeholders):
        page = opened(admin, kind)
        assert page.text.count('class="notice"') == 3, kind
        assert "You have not changed anything." in text(send_again(admin, page)), kind
    assert PolicyVersion.objects.count() == 1


def test_an_edit_changes_only_its_line_and_reaches_families_once_published(admin):
    before = latest().text.split("\n")
    page = admin.read(save(admin, "continued", subject_en="Good news for {subject}").url)

    changed = [
        new for old, new in zip(before, latest().text.split("\n"), strict=True) if old != new
    ]
    assert changed == ['subject.en = "Good news for {subject}"']
    assert "Good news for Sample Child" in page
    assert not make.notice().subject.startswith("Good news")
    publish()
    assert make.notice().subject.startswith("Good news")


def test_a_preview_saves_nothing_and_its_form_can_still_be_saved(admin):
    answers = filled_in(opened(admin)) | {"body_es": "<b>{subject}</b> {effective_on}"}
    page = admin.client.post("/policy/wording/suspended/", answers)

    assert "&lt;b&gt;Menor de Ejemplo&lt;/b&gt;" in page.text
    assert PolicyVersion.objects.count() == 1
    assert answer(send_again(admin, page)) == DONE


@pytest.mark.parametrize(
    ("field", "typed", "said"),
    [
        ("body_en", BODY + " {child}", "has no placeholder {child}"),
        ("body_ko", "{subject}", "needs to be told {effective_on}"),
        ("subject_es", "Hola {subject", "is not part of a placeholder"),
        ("subject_en", "x" * 201, "the most allowed is 200"),
        ("body_en", BODY + "x" * 3000, "the most allowed is 3000"),
        ("body_en", BODY + "\x1b.", "control character"),
        ("body_en", "", "required"),
    ],
)
def test_a_fault_is_named_beside_its_field_and_the_typing_is_kept(admin, field, typed, said):
    page = send_again(admin, opened(admin), **{field: typed})

    assert page.status_code == 422
    assert said in page.text.partition(f'id="id_{field}_error">')[2].partition("</p>")[0]
    assert filled_in(page)[field] == [typed]


def test_what_looks_like_toml_stays_text(admin):
    body = BODY + " \\n C:\\ \\\n\"\"\"\n[agency]\nname = '''$x''' # \"\t\"\""
    save(admin, subject_en='"A" \\ """', body_en=body.replace("\n", "\r\n"))

    assert (wording()["subject"]["en"], wording()["body"]["en"]) == ('"A" \\ """', body)


@given(st.text("\"'\\\n\t #=[n한").map(str.strip))
@example('a\n""""')
def test_any_quoting_is_read_back_as_it_was_typed(typed):
    edited = set_value('[a]\nb.en = """\nold"""\nb.ko = "k"\n', ("a", "b", "en"), typed)
    assert tomllib.loads(edited) == {"a": {"b": {"en": typed, "ko": "k"}}}


def test_a_new_language_is_optional_but_needs_both_parts(admin):
    make.change_policy(('"ko", "es"]', '"ko", "es", "vi"]'))
    page = send_again(admin, opened(admin), body_vi=BODY)

    assert "Subject in Vietnamese: A notice needs both" in text(page)
    assert answer(send_again(admin, page, subject_vi="Chào")) == DONE
    assert wording()["body"]["vi"] == BODY


def test_two_edits_gather_in_one_proposal_even_from_two_tabs(admin):
    other_tab = opened(admin, "expired")
    save(admin, subject_en="First")
    save(admin, "declined", subject_en="Second")
    page = send_again(admin, other_tab, subject_en="Third")
    assert answer(page) == STALE
    send_again(admin, page)

    subjects = [wording(kind)["subject"]["en"] for kind in ("suspended", "declined", "expired")]
    assert subjects == ["First", "Second", "Third"]
    assert admin.read("/policy/").count("Proposed") == 1


def test_an_edit_does_not_take_up_the_proposal_of_someone_else(admin):
    proposal()
    save(Desk("admin2"), subject_en="Mine")
    assert "due_soon_days = 30" in latest().text


def test_what_someone_else_published_meanwhile_is_kept_or_pointed_out(admin):
    mine = opened(admin)
    save(Desk("admin2"), subject_en="Theirs", subject_es="Suyo")
    publish("admin2")

    page = send_again(admin, mine, subject_en="Mine", body_en=BODY)
    assert answer(page) == STALE
    assert "Subject in EnglishTheirs" in text(page)
    send_again(admin, page)
    assert (wording()["subject"]["en"], wording()["subject"]["es"]) == ("Mine", "Suyo")


def test_a_proposal_that_another_overtook_is_not_lost_without_a_word(admin):
    save(admin, subject_en="First")
    overtaken = latest()
    save(Desk("admin2"), "expired", subject_en="Theirs")
    publish("admin2")

    assert f"in place of your proposal, {overtaken}" in admin.read("/policy/wording/")
    send_again(admin, admin.open("policy.revise", overtaken).page)
    assert (wording()["subject"]["en"], wording("expired")["subject"]["en"]) == ("First", "Theirs")
    assert "in place of" not in admin.read("/policy/wording/")


def test_a_pause_saves_nothing_and_keeps_the_typing(admin):
    page = opened(admin)
    make.pause()
    page = send_again(admin, page, body_en=BODY)

    assert answer(page) == PAUSED
    assert filled_in(page)["body_en"] == [BODY]
    assert latest() == Gate.objects.get().policy


def test_a_second_press_saves_once_and_other_answers_are_not_taken_for_it(admin):
    page = opened(admin)
    first, second = (send_again(admin, page, subject_en="Once") for _ in range(2))

    assert first.url == second.url
    assert send_again(admin, page, subject_en="Other").status_code == 409
    assert PolicyVersion.objects.count() == 2
