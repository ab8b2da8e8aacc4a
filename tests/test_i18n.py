import pickle
from concurrent.futures import ThreadPoolExecutor
from string import Formatter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xl_tsvd
from scripts import update_catalogs
from xl_tsvd.i18n import LANGUAGES, LIST_SEPARATOR, Message, format_list, join_messages, mark_private, redact_text


@pytest.fixture(scope="module", params=LANGUAGES[1:])
def catalog(request):
    return update_catalogs.build_catalog(request.param, update_catalogs.extract_messages())


def list_argument_indices(template):
    fields = [name for _, name, _, _ in Formatter().parse(template) if name is not None]
    return {int(name) if name else index for index, name in enumerate(fields)}


def test_committed_catalog_matches_source(catalog):
    path = update_catalogs.get_catalog_path(str(catalog.locale))
    for suffix, content in update_catalogs.serialize_catalog(catalog).items():
        assert path.with_suffix(suffix).read_bytes() == content, "Run python scripts/update_catalogs.py"


def test_every_message_is_translated(catalog):
    assert len(catalog) > 500
    assert [
        entry.id for entry in catalog if not (all(entry.string) and entry.string) or (entry.id and entry.fuzzy)
    ] == []


def test_translations_bind_as_many_arguments_as_their_source(catalog):
    for entry in catalog:
        source, target = (entry.id[0], entry.string[0]) if entry.pluralizable else (entry.id, entry.string)
        # A translation may use another argument in place of one, such as a total in place of a remainder.
        assert not source or len(list_argument_indices(source)) <= len(list_argument_indices(target)), source


def test_concurrent_calls_use_their_own_language():
    data = np.random.default_rng(0).normal(size=(20, 3))

    def get_first_heading(lang):
        return xl_tsvd.fit(data, lang=lang).table("Embedding").columns[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(get_first_heading, ["en", "zh"] * 20)) == ["Sample", "样本"] * 20


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.text() | st.sampled_from(["Sample", "{}", "{0}"]), min_size=1, max_size=8))
def test_user_text_is_neither_translated_nor_formatted(items):
    assert format_list(items).translate("en") == ", ".join(items)
    assert format_list(items).translate("zh") == "、".join(items)


def test_redaction_reaches_nested_arguments():
    private = mark_private(Message("row {} ({})").format(3, "secret"), Message("row {}").format(3))
    message = Message("{}.").format(join_messages([private, "other"], LIST_SEPARATOR))
    assert message.translate("en") == "row 3 (secret), other."
    assert redact_text(message).translate("en") == "row 3, other."


def test_input_error_survives_pickling():
    with pytest.raises(xl_tsvd.InputError) as caught:
        xl_tsvd.fit([["a", "b"], [1.0, 2.0], [None, 3.0], [4.0, 1.0]], lang="zh")
    restored = pickle.loads(pickle.dumps(caught.value))
    assert (restored.code, restored.parameter, restored.cell) == ("missing_value", "missing", "A3")
    assert str(restored) == str(caught.value)
