"""The worksheet functions. They take and return rows of cells; on failure, an error cell and the error message."""

from typing import Any

from xl_tsvd import service
from xl_tsvd.config.methods import METHOD, METHODS
from xl_tsvd.config.parameters import LANG
from xl_tsvd.errors import use_language
from xl_tsvd.i18n import Message

from .arguments import (
    parse_formula_settings,
    parse_query_argument,
    parse_share_argument,
    parse_top_argument,
    to_cells_or_text,
    to_single_text,
    to_table_grid,
)
from .cache import use_fitted_model
from .marshalling import Rows
from .registry import FUNCTIONS as FUNCTIONS
from .registry import FormulaFunction, declare_formula
from .spilling import spill_aligned_table, spill_named_table, spill_table


@declare_formula(Message("Each row's scores, by truncated SVD or the method in the options."))
def TSVD_EMBED(data: Any, k: Any = None, options: Any = None) -> Rows:
    with use_fitted_model(data, parse_formula_settings(options, k=k)) as analysis:
        return spill_named_table(analysis, "Embedding")


def _declare_embed_formula(method: str) -> FormulaFunction:
    @declare_formula(
        Message("Each row's scores. {}: {}").format(METHODS[method].title, METHODS[method].help),
        f"{method.upper()}_EMBED",
    )
    def embed(data: Any, k: Any = None, options: Any = None) -> Rows:
        with use_fitted_model(data, parse_formula_settings(options, k=k, method=method)) as analysis:
            return spill_named_table(analysis, "Embedding")

    return embed


globals().update(
    (embed.__name__, embed)
    for embed in [
        _declare_embed_formula(key)
        for key, method in METHODS.items()
        if method.has_embed_formula and key != METHOD.default
    ]
)


@declare_formula(Message("The components: each feature's weight in each."))
def TSVD_COMPONENTS(data: Any, k: Any = None, options: Any = None) -> Rows:
    with use_fitted_model(data, parse_formula_settings(options, k=k)) as analysis:
        return spill_named_table(analysis, "Components")


@declare_formula(Message("The variance that each component explains, and its singular value."))
def TSVD_VARIANCE(data: Any, k: Any = None, options: Any = None) -> Rows:
    with use_fitted_model(data, parse_formula_settings(options, k=k)) as analysis:
        return spill_named_table(analysis, "ExplainedVariance")


@declare_formula(Message("The fit's figures, and every note on what was assumed or left out."))
def TSVD_METRICS(data: Any, k: Any = None, options: Any = None) -> Rows:
    with use_fitted_model(data, parse_formula_settings(options, k=k)) as analysis:
        return spill_named_table(analysis, "Metrics")


@declare_formula(Message("Any result table, by the name of its sheet."))
def TSVD_TABLE(data: Any, name: Any, k: Any = None, options: Any = None) -> Rows:
    with use_fitted_model(data, parse_formula_settings(options, k=k)) as analysis:
        return spill_named_table(analysis, to_single_text("name", name))


@declare_formula(Message("The fewest components that explain this share of the variance."))
def TSVD_DIMENSIONS(data: Any, share: Any, options: Any = None) -> Rows:
    with use_fitted_model(data, parse_formula_settings(options)) as analysis:
        return [[float(analysis.count_components(parse_share_argument(share)))]]


@declare_formula(Message("The data rebuilt from k components, in its own units."))
def TSVD_RECONSTRUCT(data: Any, k: Any = None, options: Any = None) -> Rows:
    with use_fitted_model(data, parse_formula_settings(options, k=k)) as analysis:
        return spill_named_table(analysis, "Reconstruction")


@declare_formula(Message("New rows' scores, with the scaling and axes of the data."))
def TSVD_TRANSFORM(data: Any, new_rows: Any, k: Any = None, options: Any = None) -> Rows:
    with use_fitted_model(data, parse_formula_settings(options, k=k)) as analysis:
        return spill_aligned_table(
            *analysis.project_new_rows(to_cells_or_text("new_rows", new_rows)), analysis.settings
        )


@declare_formula(Message("One user's best unrated items, with their scores."))
def TSVD_RECOMMEND(data: Any, who: Any, k: Any = None, top: Any = None, options: Any = None) -> Rows:
    settings = service.resolve_recommendation_layout(parse_formula_settings(options, k=k))
    with use_fitted_model(data, settings) as analysis:
        return spill_table(
            service.recommend_items(analysis, parse_query_argument(who), parse_top_argument(top)), settings[LANG]
        )


@declare_formula(Message("The nearest rows, with their cosines in the reduced space."))
def TSVD_SIMILAR(data: Any, who: Any, k: Any = None, top: Any = None, options: Any = None) -> Rows:
    with use_fitted_model(data, parse_formula_settings(options, service.SIMILARITY_DEFAULTS, k=k)) as analysis:
        return spill_table(
            service.find_similar_rows(analysis, parse_query_argument(who), parse_top_argument(top)),
            analysis.settings[LANG],
        )


@declare_formula(Message("The leading eigenvalues and eigenvectors of a symmetric matrix."))
def TSVD_EIGEN(matrix: Any, k: Any = None, options: Any = None) -> Rows:
    settings = parse_formula_settings(options, k=k)
    with use_language(settings[LANG]):
        return spill_table(service.build_eigen_table(to_table_grid("matrix", matrix), settings), settings[LANG])
