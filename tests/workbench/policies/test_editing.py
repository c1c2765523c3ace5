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
            own.append(f"{'.'.join(keys)} = {spell(value)}  # Ours.")
    return own, sections


def text_of(document, data):
    own, sections = laid_out(document, data)
    text = "\n".join([*own, *sections, ""])
    assert tomllib.loads(text) == document
    return text


def some_keys(document, data):
    leaf = data.draw(st.sampled_from(list(leaf_keys(document, ()))))
    return leaf[: data.draw(st.integers(1, len(leaf)))]


@given(DOCUMENTS, TABLES, st.data())
def test_a_setting_is_added_to_any_layout_and_no_line_is_lost(document, value, data):
    text, keys, offered = text_of(document, data), (*some_keys(document, data)[:-1], "new"), {}
    set_at(offered, keys, value)

    added = editing.add(text, keys, text_of(offered, data))

    set_at(document, keys, value)
    assert tomllib.loads(added) == document
    assert all(line in added for line in text.splitlines())


@given(DOCUMENTS, st.data())
def test_a_setting_is_removed_from_any_layout(document, data):
    text, keys = text_of(document, data), some_keys(document, data)
    assume(len(value_at(document, keys[:-1])) > 1)
    del value_at(document, keys[:-1])[keys[-1]]
    assert tomllib.loads(editing.remove(text, keys)) == document
