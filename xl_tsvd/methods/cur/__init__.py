"""CUR decomposition: selected columns C and rows R of the data A, with U = C⁺AR⁺."""

from xl_tsvd.config.limits import MAX_CELL_COUNT
from xl_tsvd.config.parameters import RANDOM_STATE
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, ProgressCallback
from xl_tsvd.methods.cur.decomposition import compute_cur_factors
from xl_tsvd.methods.cur.reporting import CurModel
from xl_tsvd.methods.interpretation import build_sign_rule, list_sign_notes, resolve_axis_names
from xl_tsvd.methods.model import LinearMap, Model, Problem
from xl_tsvd.report.summary import format_component_count

_MAX_RANK = 200
_RANK_LIMIT_REASON = Message("that is the limit of cur for data of this size")
_RANK_DEFICIENT_NOTE = Message("The sampled columns and rows have rank {}, so the result has {} instead of {}.")


def fit(problem: Problem, on_progress: ProgressCallback) -> Model:
    scaled = problem.scaled
    shape = scaled.values.shape
    max_rank = max(1, min(_MAX_RANK, MAX_CELL_COUNT // 2 // max(shape)))
    k = problem.resolve_component_count(min(*shape, max_rank), _RANK_LIMIT_REASON if max_rank < min(shape) else None)
    if not scaled.norms.any():
        raise InputError(Message("Every value is 0, so there is nothing to analyse."), code="no_variance")
    factors = compute_cur_factors(
        scaled.values, scaled.norms, k, problem.settings[RANDOM_STATE], build_sign_rule(problem)
    )
    rank = len(factors.components)
    axes = resolve_axis_names(problem, "CUR", rank)
    rank_notes = [_RANK_DEFICIENT_NOTE.format(rank, format_component_count(rank), k)] if rank < k else []
    return CurModel(
        problem=problem,
        embedding=factors.scores,
        axes=axes,
        notes=[*rank_notes, *list_sign_notes(problem, factors.components, axes)],
        components=factors.components,
        singular_values=factors.singular_values,
        linear=LinearMap(scaled, factors.weights, factors.components),
        factors=factors,
        k=k,
    )
