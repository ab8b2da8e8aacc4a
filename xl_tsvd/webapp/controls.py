"""The options panel. Its controls are generated from the parameter declarations."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from nicegui import ui

from xl_tsvd.config.declarations import Parameter, Settings
from xl_tsvd.config.methods import METHOD, METHODS
from xl_tsvd.config.options import PARAMETERS
from xl_tsvd.config.parameters import COMMON_PARAMETERS, EXTRA_SHEETS, LANG, SOLVER_PARAMETERS
from xl_tsvd.config.value_types import NAME, format_names
from xl_tsvd.i18n import Message
from xl_tsvd.webapp.purposes import PURPOSES
from xl_tsvd.webapp.results_view import ChangeOptions
from xl_tsvd.webapp.session import Session, list_applicable_parameters

_DEBOUNCE_MILLISECONDS = 250

_ANALYSIS_SECTION = Message("Analysis", context="options section")
_OTHER_SECTION = Message("Advanced", context="options section")
# Section -> parameter key -> title. An unlisted parameter is titled by its key, in the first or the last section.
_SECTIONS = {
    _ANALYSIS_SECTION: {
        "method": Message("Method"),
        "n_components": Message("Components", context="control"),
        "normalize": Message("Scaling", context="control"),
        "group_col": Message("Groups", context="control"),
        "extraction": Message("Extraction", context="control"),
        "rotation": Message("Rotation", context="control"),
        "ranking": Message("Ranking", context="control"),
        "reverse": Message("Lower is better", context="control"),
        "scores": Message("Scores", context="control"),
        "distance": Message("Distance", context="control"),
        "perplexity": Message("Perplexity", context="control"),
        "n_neighbors": Message("Neighbours", context="control"),
        "n_clusters": Message("Clusters", context="control"),
        "clustering": Message("Clustering", context="control"),
        "text_col": Message("Documents", context="control"),
        "weighting": Message("Term weights", context="control"),
        "stop_words": Message("Stop words", context="control"),
        "top": Message("List length", context="control"),
    },
    Message("Columns and rows", context="options section"): {
        "layout": Message("Layout", context="control"),
        "features": Message("Features", context="control"),
        "exclude": Message("Excluded columns", context="control"),
        "label_col": Message("Sample names", context="control"),
        "period_col": Message("Period", context="control"),
        "supplementary": Message("Supplementary", context="control"),
        "categorical": Message("Categorical", context="control"),
        "samples_in": Message("Samples are in", context="control"),
        "header": Message("Header rows", context="control"),
        "exclude_rows": Message("Excluded rows", context="control"),
        "hidden_rows": Message("Hidden rows", context="control"),
        "summary_rows": Message("Summary rows", context="control"),
        "n_samples": Message("Sample count", context="control"),
    },
    Message("Cleaning", context="options section"): {
        "missing": Message("Missing values", context="control"),
        "missing_codes": Message("Missing codes", context="control"),
        "decimal": Message("Decimal mark", context="control"),
        "duplicates": Message("Duplicates", context="control"),
        "preprocess": Message("Preprocessing", context="control"),
    },
    Message("Charts and tables", context="options section"): {
        "extra_sheets": Message("Extra tables", context="control"),
        "component_names": Message("Component names", context="control"),
        "sign_feature": Message("Positive feature", context="control"),
        "sort_loadings": Message("Sort loadings", context="control"),
        "min_loading": Message("Minimum loading", context="control"),
        "plot_axes": Message("Plot axes", context="control"),
        "point_labels": Message("Point labels", context="control"),
        "ellipses": Message("Ellipses", context="control"),
        "charts": Message("Workbook charts", context="control"),
    },
    _OTHER_SECTION: {
        "variance_thresholds": Message("Variance thresholds", context="control"),
        "algorithm": Message("Solver", context="control"),
        "n_iter": Message("Iterations", context="control"),
        "tol": Message("Tolerance", context="control"),
        "random_state": Message("Random seed"),
    },
}
_COLUMN_KEYS = {
    "features",
    "exclude",
    "categorical",
    "reverse",
    "supplementary",
    "sign_feature",
}  # and every key that ends in _col


class OptionsPanel:
    """The elements are created once and then synchronized, so that the keyboard focus survives a run."""

    def __init__(self, session: Session, change_options: ChangeOptions, select_purpose: Callable[[str], None]) -> None:
        self._session = session
        ui.label(session.translate(Message("What do you want to do?"))).classes("panel-title")
        with ui.element().classes("purposes"):
            self._purpose_buttons = {
                key: ui.button(
                    session.translate(purpose.title),
                    icon=purpose.icon,
                    color=None,
                    on_click=partial(select_purpose, key),
                ).props("flat dense no-caps no-wrap align=left")
                for key, purpose in PURPOSES.items()
            }
        self._controls: list[ParameterControl] = []
        for section, titles in _SECTIONS.items():
            with ui.expansion(session.translate(section), value=section == _ANALYSIS_SECTION).props("dense"):
                self._controls += [
                    ParameterControl(parameter, titles.get(parameter.key), session, change_options)
                    for parameter in _list_section_parameters(section)
                ]

    def synchronize(self) -> None:
        settings, purpose = self._session.parse_valid_options(), self._session.get_purpose()
        for key, button in self._purpose_buttons.items():
            button.props["aria-pressed"] = str(key == purpose).lower()
        applicable = set(list_applicable_parameters(settings)) - ({METHOD} if self._session.job == "compare" else set())
        for control in self._controls:
            control.container.visible = control.parameter in applicable
            control.synchronize(settings)


def _list_section_parameters(section: Message) -> list[Parameter[Any]]:
    listed_keys = {LANG.key, *(key for titles in _SECTIONS.values() for key in titles)}
    general_parameters = {*COMMON_PARAMETERS, *SOLVER_PARAMETERS}
    unlisted = [
        parameter
        for key, parameter in PARAMETERS.items()
        if key not in listed_keys
        and section == (_OTHER_SECTION if parameter in general_parameters else _ANALYSIS_SECTION)
    ]
    return [*(PARAMETERS[key] for key in _SECTIONS[section] if key in PARAMETERS), *unlisted]


class ParameterControl:
    def __init__(
        self, parameter: Parameter[Any], title: Message | None, session: Session, change_options: ChangeOptions
    ) -> None:
        self.parameter, self._session, self._change_options = parameter, session, change_options
        self._is_synchronizing = False
        self._lists_names = parameter is EXTRA_SHEETS or parameter.key in _COLUMN_KEYS or parameter.key.endswith("_col")
        label = session.translate(title or parameter.key)
        with ui.element().classes("control") as self.container:
            self.container.props["data-key"] = parameter.key
            with ui.element().classes("control-title"):
                ui.label(label)
                ui.label(parameter.key if title else "").classes("key")
            self._field = self._create_field().props("dense outlined hide-bottom-space no-error-icon")
            self._field.props["aria-label"] = label
            self._field.on_value_change(lambda event: self._submit_value(event.value))
            self._help = ui.label().classes("help")

    def synchronize(self, settings: Settings) -> None:
        session, parameter, field = self._session, self.parameter, self._field
        is_invalid = parameter.key in session.options and parameter not in settings.values
        value: Any
        self._is_synchronizing = True
        if isinstance(field, ui.input):
            value = session.options.get(parameter.key, "")  # as typed
            field.value = value if isinstance(value, str) or is_invalid else settings.format_value(parameter)
        elif self._lists_names:
            value = list(settings[parameter]) if field.multiple else settings[parameter] or None
            selected = value if field.multiple else filter(None, [value])
            names = list(dict.fromkeys([*self._list_names(), *selected]))
            if (names, value) != (field.options, field.value):
                field.set_options(names, value=value)
        else:
            field.value = settings.format_value(parameter)
        self._is_synchronizing = False
        help_text = METHODS[settings[METHOD]].help if parameter is METHOD else parameter.help
        if is_invalid:
            help_text = Message("Must be {}.").format(parameter.value_type.description)
        self._help.text = session.translate(help_text)
        field.props["error"] = is_invalid or bool(session.error and session.error.parameter == parameter.key)

    def _create_field(self) -> ui.input | ui.select:
        parameter = self.parameter
        if parameter is METHOD:
            titles = {key: self._session.translate(method.title) for key, method in METHODS.items()}
            return ui.select(titles).props("options-dense")
        if self._lists_names:
            is_multiple = isinstance(parameter.default_value, tuple) and parameter.value_type is not NAME
            select = ui.select([], multiple=is_multiple, clearable=True, new_value_mode="add-unique")
            return select.props("options-dense use-chips" if is_multiple else "options-dense")
        if parameter.value_type.choices:
            return ui.select(list(parameter.value_type.choices)).props("options-dense")
        return ui.input(placeholder=parameter.default).props(f"debounce={_DEBOUNCE_MILLISECONDS}")

    def _list_names(self) -> Sequence[str]:
        session = self._session
        if self.parameter is EXTRA_SHEETS:
            return session.outcome.extra_table_names if session.outcome else ()
        return [column.name for column in session.description.columns] if session.description else ()

    def _submit_value(self, value: str | list[str] | None) -> None:
        if not self._is_synchronizing:
            self._change_options({self.parameter.key: format_names(value) if isinstance(value, list) else value})
