"""The reported axes: the principal components, or their rotation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from xl_tsvd.datatypes import Floats
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message
from xl_tsvd.methods.model import build_axis_names
from xl_tsvd.methods.rotation import SINGLE_COMPONENT_NOTE, rotate_loadings
from xl_tsvd.methods.spectrum import Spectrum

_RANK_EXCEEDED = Message("The data has rank {0}, so at most {0} components can be rotated, but n_components is {1}.")


@dataclass(frozen=True, eq=False)
class Axes:
    """With U the principal scores at unit length, z ≈ (U · mixing) · (score_norms · patterns)."""

    names: Sequence[str]
    patterns: Floats  # k × features, each of unit length
    score_norms: Floats  # the Euclidean norm of each axis's raw scores
    ratios: Floats  # explained variance ratios
    mixing: Floats | None = None  # k × k, with columns of unit length; None without a rotation
    notes: Sequence[Message] = ()


def compute_axes(spectrum: Spectrum, rank: int, rotation: str, sign_rule: Callable[[Floats], Floats]) -> Axes:
    """Apply `rotation` to the components. Rotated axes are sorted by descending variance ratio."""
    svd, k = spectrum.svd, len(spectrum.ratios)
    if rotation == "none" or k == 1:
        notes = [] if rotation == "none" else [SINGLE_COMPONENT_NOTE.format(rotation)]
        return Axes(build_axis_names("PC", k), svd.components, svd.singular_values, spectrum.ratios, notes=notes)
    if rank < k:
        raise InputError(_RANK_EXCEEDED.format(rank, k), code="too_many_components", parameter="n_components")
    loadings = svd.components.T * (svd.singular_values / spectrum.variance.norm)
    rotated = rotate_loadings(loadings, rotation, sign_rule)
    norms = np.linalg.norm(rotated.pattern, axis=0)
    return Axes(
        build_axis_names("RC", k),
        (rotated.pattern / norms).T,
        norms * spectrum.variance.norm,
        rotated.variances,
        rotated.mixing,
        rotated.notes,
    )
