"""The `rotation` parameter, shared by pca and fa."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from xl_tsvd.datatypes import Floats
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message
from xl_tsvd.linalg.rotation import TOLERANCE, Rotation, rotate_oblimin, rotate_promax, rotate_quartimax, rotate_varimax

OBLIQUE_ROTATIONS = ("promax", "oblimin")
ROTATION_LABELS = {
    "varimax": Message("varimax with Kaiser normalisation"),
    "quartimax": Message("quartimax with Kaiser normalisation"),
    "promax": Message("promax (power 4) with Kaiser normalisation"),
    "oblimin": Message("direct oblimin (δ = 0) with Kaiser normalisation"),
}
SINGLE_COMPONENT_NOTE = Message("rotation={} has no effect on a single component.")

_ROTATIONS: dict[str, Callable[[Floats], Rotation]] = {
    "none": lambda loadings: Rotation(np.eye(loadings.shape[1])),
    "varimax": rotate_varimax,
    "quartimax": rotate_quartimax,
    "promax": rotate_promax,
    "oblimin": rotate_oblimin,
}
_NOT_CONVERGED_NOTE = Message(
    "The rotation has not converged to tolerance {:g}, so the rotated loadings are approximate. Reduce n_components."
)
_SINGULAR_ROTATION = Message(
    "rotation={} makes some of the {} components linearly dependent. Reduce n_components, or use rotation=varimax."
)


@dataclass(frozen=True, eq=False)
class RotatedLoadings:
    pattern: Floats  # features × axes; pattern · mixingᵀ gives the unrotated loadings
    mixing: Floats  # k × k, with columns of unit length; unrotated loadings · mixing is the structure matrix
    variances: Floats  # descending
    notes: Sequence[Message] = ()


def rotate_loadings(loadings: Floats, rotation: str, sign_rule: Callable[[Floats], Floats]) -> RotatedLoadings:
    """Rotate `loadings` (features × axes), then sort the axes by variance and apply `sign_rule`."""
    try:
        transform = _ROTATIONS[rotation](loadings)
    except np.linalg.LinAlgError:
        transform = None
    if transform is None or np.linalg.cond(transform.matrix) > 1e6:
        message = _SINGULAR_ROTATION.format(rotation, loadings.shape[1])
        raise InputError(message, code="singular_rotation", parameter="rotation")
    mixing, rotated = np.linalg.inv(transform.matrix).T, loadings @ transform.matrix
    # Pattern × structure, as in R's psych: unlike sums of squares, these variances are additive for oblique axes.
    variances = (rotated * (loadings @ mixing)).sum(axis=0)
    order = np.lexsort((np.abs(rotated).round(9).argmax(axis=0), -(variances / variances.sum()).round(9)))
    signs = sign_rule(rotated.T)
    notes = [] if transform.converged else [_NOT_CONVERGED_NOTE.format(TOLERANCE)]
    return RotatedLoadings((rotated * signs)[:, order], (mixing * signs)[:, order], variances[order], notes)
