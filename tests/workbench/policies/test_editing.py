import json
import tomllib

from hypothesis import assume, given
from hypothesis import strategies as st

from workbench.authority.policy import leaf_keys, set_at, value_at
from workbench.policies import editing

NAMES = st.sampled_from(["a", "b", "c.d"])
VALUES = st.sampled_from([1, True, "two\nlines ] 한", ["x"]])
TABLES = st.recursive(VALUES, lambda inner: st.dictionaries(NAMES, inner, min_size=1), max_leaves=6)
DOCUMENTS = st.dictionaries(NAMES, TABLES, min_size=1)


def spell(value):
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return "{ " + ", ".join(f"{spell(k)} = {spell(v)}" for k, v in value.items()) + " }"


def laid_out(table, data, header=(), dotted=()):
    """Its own lines and then its sections. Each table is inline, dotted or under a header."""
    own, sections = [], []
    for name, value in table.items():
        keys = (*dotted, spell(name))
        style = isinstance(value, dict) and data.draw(st.sampled_from(["", "dotted", "header"]))
        if style == "dotted":
            more, below = laid_out(value, data, header, keys)
            own, sections = own + more, sections + below
        elif style == "header":
            more, below = laid_out(value, data, (*header, *keys))
            sections += [f"[{'.'.join((*header, *keys))}]"] * bool(more) + more + below
        else:
            own.append(f"# About it.\n{'.'.join(keys)} = {spell(value)}  # Ours.")
    return own, sections


def text_of(document, data):
    own, sections = laid_out(document, data)
    text = "\n".join([*own, *sections, ""])
    assert tomllib.loads(text) == document
    return text


def some_keys(document, data):
    leaf = data.draw(st.sampled_from(list(leaf_keys(document))))
    return leaf[: data.draw(st.integers(1, len(leaf)))]


@given(DOCUMENTS, st.sampled_from([["new"], ["new", "a"]]), TABLES, st.data())
def test_a_setting_is_added_to_any_layout_and_the_other_lines_stay(document, new, value, data):
    text, keys, offered = text_of(document, data), (*some_keys(document, data)[:-1], *new), {}
    set_at(offered, keys, value)

    added = editing.copy_settings(text, [keys], source=text_of(offered, data))

    set_at(document, keys, value)
    assert tomllib.loads(added) == document
    changed = [line for line in text.splitlines() if line not in added.splitlines()]
    assert len(changed) <= 1
    assert all("= {" in line for line in changed)  # The inline table that gained the key.
    assert added.count("# Ours.") >= text.count("# Ours.")


@given(DOCUMENTS, st.data())
def test_a_setting_is_removed_from_any_layout(document, data):
    text, keys = text_of(document, data), some_keys(document, data)
    assume(len(value_at(document, keys[:-1])) > 1)
    del value_at(document, keys[:-1])[keys[-1]]
    assert tomllib.loads(editing.remove_settings(text, [keys])) == document


@given(DOCUMENTS, st.text() | st.text('\n\\" \ta'), st.data())
def test_any_text_can_be_set_in_any_layout(document, value, data):
    text, keys = text_of(document, data), data.draw(st.sampled_from(list(leaf_keys(document))))

    edited = editing.set_value(text, keys, value)

    set_at(document, keys, value)
    assert tomllib.loads(edited) == document
    assert edited.count("# Ours.") == text.count("# Ours.")


def test_a_text_of_several_lines_is_set_in_its_place_as_several_lines():
    text = '[notice]\n# Agreed.\nbody.en = "Hi"  # Short.\nbody.ko = "안녕"\n'
    edited = editing.set_value(text, ("notice", "body", "en"), "Dear you,\n\nHello")
    assert edited == text.replace('"Hi"', '"""Dear you,\n\nHello"""')


def test_comments_stay_with_the_key_or_header_below_them():
    text = "# On a.\n[a]\nx = 1\n\n# On the rest.\n\n# On b.\n[b]\ny = 1\n"
    added = editing.copy_settings(text, [("a", "z")], source="[a]\n# On z.\nz = 2\n")

    assert added == text.replace("x = 1\n", "x = 1\n# On z.\nz = 2\n")
    assert editing.remove_settings(added, [("a", "z")]) == text
    assert "# On the rest." in editing.remove_settings(text, [("b",)])
