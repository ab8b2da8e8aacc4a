import pytest
from hypothesis import given
from hypothesis import strategies as st

from xl_tsvd import InputError
from xl_tsvd.config.options import PARAMETERS, parse_option_text, resolve_settings
from xl_tsvd.config.parameters import FEATURES, N_COMPONENTS, NORMALIZE, RANDOM_STATE, VARIANCE_THRESHOLDS
from xl_tsvd.config.value_types import Share
from xl_tsvd.worksheets import parameters


@pytest.mark.parametrize(
    "option", ["80,90,95", "0.95; 0.8; 0.9", "80%，90 %，95%，80", "８０、９０、９５", [0.8, 0.9, 0.95]]
)
def test_thresholds_accept_common_notations(option):
    assert resolve_settings({"variance_thresholds": option})[VARIANCE_THRESHOLDS] == (
        Share(0.8),
        Share(0.9),
        Share(0.95),
    )


@pytest.mark.parametrize(
    ("option", "value"), [(1, 1), ("3.0", 3), ("100%", Share(1)), (0.9, Share(0.9)), (" Kaiser ", "kaiser")]
)
def test_n_components_distinguishes_count_from_share(option, value):
    assert resolve_settings({"k": option})[N_COMPONENTS] == value


def test_later_layers_override_case_insensitively():
    settings = resolve_settings({" Normalize ": "NONE", "n_components": 3}, {"K": 4, "normalize": None})
    assert (settings[NORMALIZE], settings[N_COMPONENTS]) == ("none", 4)


def test_random_state_zero_generates_new_seed():
    assert len({resolve_settings({"random_state": 0})[RANDOM_STATE] for _ in range(5)} - {0}) > 1


def test_option_text_accepts_lists():
    assert parse_option_text("features=a, b；k＝3") == {"features": "a, b", "n_components": "3"}


def test_error_uses_requested_language():
    with pytest.raises(InputError) as raised:
        resolve_settings({"lang": "zh", "tol": "-1"})
    assert (raised.value.code, raised.value.parameter, raised.value.lang) == ("invalid_value", "tol", "zh")
    assert str(raised.value) == raised.value.message.translate("zh") != raised.value.message.translate("en")


@given(st.lists(st.text(min_size=1), min_size=1, max_size=4))
def test_feature_names_round_trip_through_parameters_sheet(names):
    settings = resolve_settings({"features": names, "k": "90%"})
    table = parameters.build_parameters_sheet("zh", settings).table
    restored = resolve_settings(parameters.read_parameter_rows([table.headings, *table.to_rows()]))
    assert restored[FEATURES] == tuple(names)
    assert all(restored[parameter] == settings[parameter] for parameter in PARAMETERS.values())


def test_unrelated_parameters_sheet_is_ignored():
    assert (
        parameters.read_parameter_rows([["Parameter", "Value"], ["method", "FIFO"], ["rate", 0.05], ["years", 3.0]])
        is None
    )


def test_misspelled_key_in_sheet_raises_error():
    options = parameters.read_parameter_rows(
        [[None, "My settings"], [], [None, "n_componets", 3.0], [None, "method", "pca"]]
    )
    with pytest.raises(InputError) as raised:
        resolve_settings(options)
    assert (raised.value.code, raised.value.parameter) == ("unknown_parameter", "n_componets")
    assert "n_components" in str(raised.value)
