"""Generates the manual's reference tables from the declarations. Run `python docs/generate.py` after changing one."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from xl_tsvd.config.options import PARAMETERS
from xl_tsvd.udfs import FUNCTIONS

# A code is assigned to `code`, or follows a message constant in `io/xlsx/preconditions.py`.
_ERROR_CODE = re.compile(r'(?:\bcode=|\bcode(?:, parameter)? = |(?:_error|  )\(_[A-Z_]+, )"([a-z_]+)"')


def _iter_parameter_rows() -> Iterator[Iterable[str]]:
    yield "Key", "Default", "Choices", "Meaning"
    for key, parameter in PARAMETERS.items():
        choices = ", ".join(f"`{choice}`" for choice in parameter.value_type.choices)
        yield f"`{key}`", parameter.default and f"`{parameter.default}`", choices, parameter.help.translate("en")


def _iter_formula_rows() -> Iterator[Iterable[str]]:
    yield "Formula", "Result"
    for name, function in FUNCTIONS.items():
        arguments = ", ".join(
            f"[{argument.name}]" if argument.optional else argument.name for argument in function.arguments
        )
        yield f"`{name}({arguments})`", function.help.translate("en")


def _iter_error_code_rows() -> Iterator[Iterable[str]]:
    source = "".join(path.read_text("utf-8") for path in (Path(__file__).parents[1] / "xl_tsvd").rglob("*.py"))
    yield ["Values of `code`"]
    yield [", ".join(f"`{code}`" for code in sorted(set(_ERROR_CODE.findall(source))))]


def update_generated_tables(page: str) -> str:
    def render_table(match: re.Match[str]) -> str:
        tables = {"parameters": _iter_parameter_rows, "formulas": _iter_formula_rows, "codes": _iter_error_code_rows}
        header, *rows = map(list, tables[match[2]]())
        lines = [f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows)]
        return match[1] + "".join(lines)

    return re.sub(r"(<!-- generated: (\w+) -->\n).*?(?=<!-- end -->)", render_table, page, flags=re.DOTALL)


if __name__ == "__main__":
    for path in Path(__file__).parent.glob("*.md"):
        page = path.read_text(encoding="utf-8")
        if (updated := update_generated_tables(page)) != page:
            path.write_text(updated, encoding="utf-8")
