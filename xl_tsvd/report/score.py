"""The Score sheet: a linear model as ordinary Excel formulas, for anyone without the add-in."""

from collections.abc import Sequence

from xl_tsvd.data.dataset import Dataset
from xl_tsvd.data.preprocessing import reject_row_dependent_steps
from xl_tsvd.data.scaling import Scaling
from xl_tsvd.data.steps import STEPS
from xl_tsvd.datatypes import Area, Floats, Formula, format_column
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message
from xl_tsvd.report.table import INPUT, NUMBER, STRONG, TEXT, Column, Entry, StyledCell, Table

INPUT_ROW_COUNT = 100
_RESERVED_AXIS_ROWS = 10  # reserved in multiples of this, so that the input rows rarely move when k changes
_MAX_EXPRESSION_LENGTH = 7500  # a formula has at most 8,192 characters
_CENTER_ROW, _SCALE_ROW, _FIRST_AXIS_ROW = 2, 3, 4  # one-based


def build_score_table(
    dataset: Dataset, axes: Sequence[str], scaling: Scaling, weights: Floats, lang: str, blanks_are_zero: bool
) -> Table:
    """Return the model coefficients, followed by input rows whose formulas compute the scores."""
    reject_row_dependent_steps(dataset.preprocess_steps)
    features = dataset.features
    p, k = len(features), len(axes)
    padding: list[Entry] = [None] * (-k % _RESERVED_AXIS_ROWS)
    top = _FIRST_AXIS_ROW + k + len(padding) + 1  # the zero-based index of the first input row
    last_column = format_column(p)
    incomplete_text = Message("needs {} numbers").format(p).translate(lang)

    def build_formula(row: int, axis: int) -> Formula:
        cells = f"$B{row}:${last_column}{row}"
        center, scale, weight = (
            f"$B${model_row}:${last_column}${model_row}"
            for model_row in (_CENTER_ROW, _SCALE_ROW, _FIRST_AXIS_ROW + axis)
        )
        is_complete = f"COUNT({cells})={f'COUNTA({cells})' if blanks_are_zero else p}"
        values = cells
        for name in dataset.preprocess_steps:
            values = STEPS[name].formula.format(x=values, p=p)
            if len(values) > _MAX_EXPRESSION_LENGTH:
                message = Message("preprocess has {} steps, too many for the formulas of the Score table.").format(
                    len(dataset.preprocess_steps)
                )
                raise InputError(message, code="limit_exceeded", parameter="preprocess")
        score = f"SUMPRODUCT(({values}-{center})/{scale},{weight})"
        return Formula(f'IF(COUNTA({cells})=0,"",IF({is_complete},{score},"{incomplete_text}"))')

    input_cells: list[Entry] = [StyledCell(None, INPUT), *[None] * (INPUT_ROW_COUNT - 1)]
    prompt = StyledCell(Message("Paste up to {} rows below").format(INPUT_ROW_COUNT), STRONG)
    names = [Message("Centre"), Message("Scale"), *axes, *padding, None, prompt, *input_cells]
    model = zip(features, scaling.center.tolist(), scaling.scale.tolist(), weights.T.tolist(), strict=True)
    return Table(
        [
            Column(Message("Model"), names, TEXT),
            *(
                Column(feature, [center, scale, *weight, *padding, None, None, *input_cells], NUMBER)
                for feature, center, scale, weight in model
            ),
            # A pasted row often ends with its group, which must not overwrite a formula.
            Column(Message("Remark"), [*[None] * (top - 1), *input_cells], NUMBER),
            *(
                Column(
                    axis,
                    [*[None] * (top - 1), *(build_formula(top + row + 1, index) for row in range(INPUT_ROW_COUNT))],
                    NUMBER,
                )
                for index, axis in enumerate(axes)
            ),
        ],
        input_area=Area(top, 0, top + INPUT_ROW_COUNT, p + 2),
        hidden_rows=range(_FIRST_AXIS_ROW - 1 + k, _FIRST_AXIS_ROW - 1 + k + len(padding)),
    )
