"""Checks the manual's generated tables, links and examples."""

import re
import shlex
from pathlib import Path

import pytest

from docs.generate import update_generated_tables
from docs.validate import ROWS
from xl_tsvd import service
from xl_tsvd.cli import main

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}


def iter_examples(page):
    """Yield commands as argument lists and Python as source. Installation commands are tested under Wine."""
    for kind, code in re.findall(r"^```(sh|python)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        if kind == "python":
            yield code
        for line in re.findall(r"^(?:uv run )?xl-tsvd (.*)", code, re.MULTILINE):
            arguments = shlex.split(line, comments=True)
            if arguments[0] not in {"app", "install", "uninstall", "doctor"} or "--out" in arguments:
                yield arguments


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if "<!-- generated" in page])
def test_generated_tables_are_current(name):
    assert PAGES[name] == update_generated_tables(PAGES[name]), "run python docs/generate.py"


@pytest.mark.parametrize("name", PAGES)
def test_link_targets_exist(name):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[name]):
        target = (ROOT / name).parent / file if file else ROOT / name
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if any(iter_examples(page))])
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["template", "data.xlsx"]) == 0
    for file_name, content in re.findall(r"`(\w+\.csv)`:\n\n```csv\n(.*?)```", PAGES[name], re.DOTALL):
        Path(file_name).write_text(content, encoding="utf-8")
    variables = {}
    for example in iter_examples(PAGES[name]):
        if isinstance(example, str):
            exec(example, variables)
        elif example != ["template", "data.xlsx"]:
            assert main(example) == 0, example


def test_readmes_link_every_page():
    linked_pages = re.findall(r"\]\(([^)#]+)", PAGES["README.md"] + PAGES["README.zh.md"])
    assert {name for name in PAGES if name.startswith("docs/")} <= set(linked_pages)


def test_validation_rows_name_existing_tests():
    for key in ROWS:
        file, test_prefix = key.split("::")
        assert f"def {test_prefix}" in (ROOT / file).read_text(encoding="utf-8")


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("sample_key", ["ranking", "questionnaire", "spectra", "survey"])
def test_tutorial_numbers_match_results(sample_key, lang):
    page = PAGES[f"docs/tutorials/{sample_key}{'.zh' * (lang == 'zh')}.md"]
    job, table = service.load_sample(sample_key, lang)
    summaries = ""
    for method in [None, *re.findall(r"--method (\w+)", page)]:
        report = service.run_job(job, table, table.resolve_settings({"lang": lang, "method": method}))
        summaries += str(list(report.tables["Summary"].translate(lang).to_rows()))
    page_numbers, result_numbers = (set(re.findall(r"\d+\.\d{2,}", text)) for text in (page, summaries))
    assert page_numbers
    assert page_numbers <= result_numbers
