"""The `compare` job: a two-dimensional embedding of the same samples by each applicable method."""

import importlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xl_tsvd.config.charts import ELLIPSES, PLOT_AXES, POINT_LABELS
from xl_tsvd.config.clustering import CLUSTERING, N_CLUSTERS
from xl_tsvd.config.declarations import Parameter, Settings
from xl_tsvd.config.interpretation import COMPONENT_NAMES
from xl_tsvd.config.methods import DISTANCE, METHOD, METHODS
from xl_tsvd.config.options import UNUSED_OPTION_NOTE, list_unused_options
from xl_tsvd.config.parameters import EXTRA_SHEETS, LAYOUT, N_COMPONENTS, NORMALIZE, RANDOM_STATE
from xl_tsvd.data.dataset import Dataset
from xl_tsvd.data.scaling import scale_features
from xl_tsvd.datatypes import Floats, Indices, Matrix, to_dense
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, ProgressCallback, ignore_progress, join_messages
from xl_tsvd.linalg.neighbours import compute_trustworthiness
from xl_tsvd.methods.correspondence.findings import are_whole_numbers
from xl_tsvd.methods.manifold import MIN_SAMPLE_COUNT, TRUSTWORTHINESS
from xl_tsvd.report.builders import build_scatter
from xl_tsvd.report.chart import Chart, Panels
from xl_tsvd.report.report import Report
from xl_tsvd.report.sections import Narrative
from xl_tsvd.report.summary import MetricRows, build_metrics_table
from xl_tsvd.report.table import PROSE, Column, Style, Table, build_number_column
from xl_tsvd.service.analysis import build_problem, fit_dataset
from xl_tsvd.service.loading import TableData, build_dataset

MAX_COMPARED_SAMPLES = 2000  # larger datasets are subsampled
_MAX_COMPARED_CELLS = 5_000_000  # reduces the subsample of a wide table, down to _MIN_SUBSAMPLE_SIZE
_MIN_SUBSAMPLE_SIZE = 100
_TRUSTWORTHINESS_TOLERANCE = 0.01  # smaller differences count as ties
# These parameters configure tables and charts that only a run of one method writes.
_RUN_PARAMETERS: tuple[Parameter[Any], ...] = (
    COMPONENT_NAMES,
    N_CLUSTERS,
    CLUSTERING,
    EXTRA_SHEETS,
    PLOT_AXES,
    POINT_LABELS,
    ELLIPSES,
)

_PROCEDURE = Message(
    "The samples were mapped to two dimensions by each applicable method, and the maps were "
    "compared by trustworthiness, which measures how well they preserve neighbourhoods."
)
_SUBSAMPLED = Message(
    "To be quick, the methods were compared on {:,} of the {:,} samples, drawn at random. The times are for those."
)
_N_COMPONENTS_IGNORED = Message("n_components={} has no effect here: each method draws two dimensions.")
_ONE_AXIS = Message("It has one axis here; the plot spreads the samples vertically at random.")
_SAME_SCALING = Message("To get this map in a run, set normalize={}.")
_SIGNED_DISTANCE = Message("The scaled data has negative values, so distance=manhattan was used.")
_METHOD_SKIPPED = Message("{} was left out. {}")
_BEST_METHOD = Message("Neighbours are best kept by {} (trustworthiness {:.3f}).")
_SIMPLER_METHOD = Message("{} does about as well ({:.3f}) and is simpler, so start with that.")
_INTERPRETABLE_METHOD = Message("For axes that can be read as weights of the features, use {} ({:.3f}).")
_CAPTION = Message(
    "The {:,} samples as each method maps them{}, with its trustworthiness: 1 means that neighbours on the map are "
    "neighbours in the data."
)


@dataclass(frozen=True, eq=False)
class Trial:
    method: str
    embedding: Floats
    trustworthiness: float
    seconds: float
    is_linear: bool
    remarks: Sequence[Message]


def compare_methods(data: TableData, settings: Settings, on_progress: ProgressCallback = ignore_progress) -> Report:
    dataset = build_dataset(data, settings.replace_value(METHOD, METHOD.default_value), on_progress)
    _check_size(*dataset.values.shape)
    # All methods share one scaling, so that trustworthiness is measured against the same neighbors.
    problem = build_problem(dataset, settings.replace_value(METHOD, METHOD.default_value))
    subsample = _subsample_dataset(dataset, settings[RANDOM_STATE])
    points = scale_features(subsample.values, problem.settings[NORMALIZE]).values
    trials, errors = [], {}
    for number, (method, declaration) in enumerate(METHODS.items(), 1):
        on_progress(Message("Comparing: {} ({} of {})").format(declaration.title, number, len(METHODS)))
        try:
            trials.append(_run_trial(subsample, points, problem.settings.replace_value(METHOD, method), settings))
        except InputError as error:
            errors[method] = error
    if not trials:
        raise errors[METHOD.default_value]
    skip_reasons = {method: error.message for method, error in errors.items()}

    trials.sort(key=lambda trial: -round(trial.trustworthiness, 9))
    recommendations, notes = _recommend_methods(trials), [*dataset.notes, *_list_notes(dataset, subsample, settings)]
    metrics: MetricRows = [
        (Message("Samples compared"), float(len(points))),
        (Message("Advice"), join_messages(recommendations)),
    ]
    tables = {
        "Comparison": _build_comparison_table(trials, skip_reasons),
        "Metrics": build_metrics_table(dataset, problem.settings, metrics, notes),
    }
    message = [*recommendations, *(_METHOD_SKIPPED.format(*item) for item in skip_reasons.items()), *notes]
    chart = _build_comparison_chart(subsample, trials, settings[RANDOM_STATE])
    narrative = Narrative(_PROCEDURE, recommendations[0], message[1:])
    processed = problem.scaled.values
    return Report("compare", dataset, processed, problem.settings, tables, [chart], message, narrative=narrative)


def _check_size(n: int, p: int) -> None:
    if n < MIN_SAMPLE_COUNT or p < 2:
        message = Message("Comparing methods requires at least {} samples and 2 features; the data has {:,} and {:,}.")
        code = "too_few_samples" if n < MIN_SAMPLE_COUNT else "too_few_features"
        raise InputError(message.format(MIN_SAMPLE_COUNT, n, p), code=code)


def _subsample_dataset(dataset: Dataset, seed: int) -> Dataset:
    """Return a dense random subsample that is small enough for the slowest method."""
    n, p = dataset.values.shape
    if n <= MAX_COMPARED_SAMPLES and n * p <= _MAX_COMPARED_CELLS:
        return replace(dataset, values=to_dense(dataset.values))
    rows = np.random.default_rng(seed).permutation(n)[:MAX_COMPARED_SAMPLES]
    while (
        len(columns := _find_varying_columns(dataset.values[rows])) * len(rows) > _MAX_COMPARED_CELLS
        and len(rows) > _MIN_SUBSAMPLE_SIZE
    ):
        rows = rows[: max(_MIN_SUBSAMPLE_SIZE, len(rows) * 3 // 4)]
    rows.sort()
    if not len(columns):
        message = Message("All {:,} randomly selected samples are identical.")
        raise InputError(message.format(len(rows)), code="no_variance")
    return replace(
        dataset.select_sample_metadata(rows),
        values=to_dense(dataset.values[rows][:, columns]),
        features=[dataset.features[column] for column in columns],
        rated_mask=None if dataset.rated_mask is None else dataset.rated_mask[np.ix_(rows, columns)],
    )


def _find_varying_columns(values: Matrix) -> Indices:
    """Return the indices of non-constant columns. In a subsample of documents, most terms are constant."""
    return np.flatnonzero(to_dense(values.max(axis=0)) > to_dense(values.min(axis=0)))


def _run_trial(dataset: Dataset, points: Floats, settings: Settings, requested: Settings) -> Trial:
    method, normalize = settings[METHOD], settings[NORMALIZE]
    _check_input_type(method, dataset)
    importlib.import_module(f"xl_tsvd.methods.{method}")  # excludes the import from the timing
    replaces_distance = method == "pcoa" and not settings.is_changed(DISTANCE) and points.min() < 0
    if replaces_distance:
        settings = settings.replace_value(DISTANCE, "manhattan")
    start = time.perf_counter()
    model = fit_dataset(dataset, _reset_run_parameters(settings).replace_value(N_COMPONENTS, None)).model
    seconds = time.perf_counter() - start
    embedding = model.embedding[:, :2]
    remarks = [*model.notes, *([_ONE_AXIS] if embedding.shape[1] == 1 else [])]
    if replaces_distance:
        remarks.append(_SIGNED_DISTANCE)
    if (
        requested[NORMALIZE] == "auto"
        and requested[LAYOUT] == "table"
        and METHODS[method].input_type == "numbers"
        and METHODS[method].default_normalize != normalize
    ):
        remarks.append(_SAME_SCALING.format(normalize))
    trustworthiness = compute_trustworthiness(points, embedding, settings[RANDOM_STATE]).value
    return Trial(method, embedding, trustworthiness, seconds, model.linear is not None, remarks)


def _reset_run_parameters(settings: Settings) -> Settings:
    return Settings(
        {parameter: value for parameter, value in settings.values.items() if parameter not in _RUN_PARAMETERS}
    )


def _check_input_type(method: str, dataset: Dataset) -> None:
    if METHODS[method].input_type == "categories":
        message = Message("It is for categories, and the comparison uses numeric features.")
        raise InputError(message, code="unsupported_operation")
    if METHODS[method].input_type == "counts" and not are_whole_numbers(dataset.values):
        message = Message("It is for counts, and the values are not whole numbers.")
        raise InputError(message, code="unsupported_operation")


def _list_notes(dataset: Dataset, subsample: Dataset, settings: Settings) -> list[Message]:
    n, subsample_size = dataset.values.shape[0], len(subsample.values)
    trial_settings = _reset_run_parameters(settings)
    unused_by_method = [list_unused_options(trial_settings.replace_value(METHOD, method)) for method in METHODS]
    notes = [_SUBSAMPLED.format(subsample_size, n)] if subsample_size < n else []
    if settings[N_COMPONENTS] not in {None, 2}:
        notes.append(_N_COMPONENTS_IGNORED.format(settings.format_value(N_COMPONENTS)))
    notes += [
        UNUSED_OPTION_NOTE.format(parameter.key, settings.format_value(parameter))
        for parameter in filter(settings.is_changed, _RUN_PARAMETERS)
    ]
    if dataset.supplementary:
        notes.append(Message("The supplementary columns are excluded from the comparison."))
    return notes + [note for note in unused_by_method[0] if all(note in unused for unused in unused_by_method)]


def _recommend_methods(trials: Sequence[Trial]) -> list[Message]:
    """Name the best method, and the simplest linear method that ties with the best linear one."""
    best = trials[0]
    recommendations = [_BEST_METHOD.format(best.method, best.trustworthiness)]
    linear = [trial for trial in trials if trial.is_linear]
    tied = {
        trial.method: trial
        for trial in linear
        if trial.trustworthiness > linear[0].trustworthiness - _TRUSTWORTHINESS_TOLERANCE
    }
    simplest = next((tied[method] for method in METHODS if method in tied), best)
    if simplest is not best:
        advice = (
            _SIMPLER_METHOD
            if simplest.trustworthiness > best.trustworthiness - _TRUSTWORTHINESS_TOLERANCE
            else _INTERPRETABLE_METHOD
        )
        recommendations.append(advice.format(simplest.method, simplest.trustworthiness))
    return recommendations


def _build_comparison_table(trials: Sequence[Trial], skip_reasons: dict[str, Message]) -> Table:
    methods, blanks = [*(trial.method for trial in trials), *skip_reasons], [np.nan] * len(skip_reasons)
    remarks = [join_messages([METHODS[trial.method].help, *trial.remarks]) for trial in trials]
    reasons = [Message("Left out. {}").format(reason) for reason in skip_reasons.values()]
    return Table(
        [
            Column("method", methods),
            Column(Message("Name"), [METHODS[method].title for method in methods]),
            build_number_column(TRUSTWORTHINESS, [*(trial.trustworthiness for trial in trials), *blanks]),
            build_number_column(Message("Seconds"), [*(trial.seconds for trial in trials), *blanks], Style("0.000")),
            Column(Message("Remarks"), [*remarks, *reasons], PROSE),
        ]
    )


def _build_comparison_chart(dataset: Dataset, trials: Sequence[Trial], seed: int) -> Chart:
    n = len(dataset.values)
    jitter = np.random.default_rng(seed).random((n, 1))
    embeddings = [np.hstack([trial.embedding, jitter * np.ptp(trial.embedding)])[:, :2] for trial in trials]
    suffixes = [Message(", one axis") if trial.embedding.shape[1] == 1 else "" for trial in trials]
    title = Message("{}{} ({:.3f})")
    titles = [
        title.format(trial.method, suffix, trial.trustworthiness)
        for trial, suffix in zip(trials, suffixes, strict=True)
    ]
    color_clause = Message(", coloured by {}").format(dataset.groups.heading) if dataset.groups else ""
    panels = Panels(titles, [build_scatter(dataset, points, ["", ""]) for points in embeddings])
    return Chart("comparison", _CAPTION.format(n, color_clause), panels)
