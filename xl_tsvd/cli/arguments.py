"""The commands and their flags. The parameters' flags come from their declarations."""

import argparse
import difflib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from xl_tsvd.config.options import PARAMETERS, Options
from xl_tsvd.config.parameters import LANG
from xl_tsvd.data.samples import SAMPLES
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import LANGUAGES, Message, get_system_language
from xl_tsvd.version import VERSION

_DESCRIPTION = Message("Truncated SVD, PCA and their relatives for Excel. Try: xl-tsvd demo")
_COMMANDS = {
    "app": Message("open the page in your browser"),
    "demo": Message("run on a built-in sample"),
    "run": Message("analyse a table in a workbook or csv file"),
    "describe": Message("show how a table is read, without analysing it"),
    "compare": Message("try every method that suits a table, side by side"),
    "recommend": Message("recommend items to every user in a table of ratings"),
    "template": Message("write a starter workbook"),
    "install": Message("add the ribbon and formulas to Excel"),
    "uninstall": Message("remove them from Excel"),
    "doctor": Message("check the installation and explain how to fix it"),
}
_HELP = {
    "file": Message("xlsx, xlsm, xls, xlsb, ods, csv or tsv"),
    "--sheet": Message("the sheet with the table"),
    "--range": Message("the range of the table, such as A1:E151"),
    "--encoding": Message("the encoding of a csv file, if it is not detected"),
    "--out": Message("the results directory; by default a new one under results/"),
    "--in-place": Message("add the result sheets to the workbook itself"),
    "--report": Message("also write report.docx, a Word report for a paper"),
    "--new-rows": Message("a file of new rows to project onto the axes"),
    "--json": Message("print JSON instead of text"),
    "--sample": Message("the built-in sample to use"),
    "--port": Message("the port on 127.0.0.1; by default a free one"),
    "--no-browser": Message("print the address without opening it"),
    "template": Message("the xlsx file to create"),
    "build": Message("write the add-in to this directory instead of Excel's startup directory"),
}
_USAGE_ERRORS = {  # patterns of argparse's messages, which are untranslated
    r".* required: COMMAND": Message("A command is required"),
    r".* required: file": Message("A file path is required"),
    r"argument COMMAND: invalid choice: (.*) \(choose from (.*)\)": Message("There is no command {}. Choose from {}"),
    r"argument (\S+): invalid choice: (.*) \(choose from (.*)\)": Message("{} cannot be {}. Choose from {}"),
    r"argument (\S+): invalid int value: (.*)": Message("{} must be a whole number, but is {}"),
    r"argument (\S+): expected one argument": Message("{} needs a value"),
    r"argument (\S+): ignored explicit argument .*": Message("{} takes no value"),
    r"argument (\S+): not allowed with argument (\S+)": Message("{} cannot be used with {}"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        translations = (
            text.format(*match.groups())
            for pattern, text in _USAGE_ERRORS.items()
            if (match := re.match(pattern, message))
        )
        raise InputError(
            Message("{}. See: {} --help").format(next(translations, message), self.prog), code="invalid_argument"
        )


def detect_language(tokens: Sequence[str]) -> str:
    """Read `--lang` before parsing, so that help and usage errors are translated."""
    requested = re.findall(r"--lang[= ]\s*(\w+)", " ".join(tokens).lower())
    return requested[-1] if requested and requested[-1] in LANGUAGES else get_system_language()


def parse_arguments(tokens: Sequence[str], lang: str) -> argparse.Namespace:
    if tokens and _normalize_flag(tokens[0]).startswith("--lang"):  # a subcommand flag: move it to the end
        token_count = 1 if "=" in tokens[0] else 2
        tokens = [*(tokens[token_count:] or ["--help"]), *tokens[:token_count]]
    parser = _Parser("xl-tsvd", description=_DESCRIPTION.translate(lang), allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"xl-tsvd {VERSION}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    command_parsers = {}
    for name, summary in _COMMANDS.items():
        help_text = summary.translate(lang)
        command = subparsers.add_parser(name, help=help_text, description=help_text, allow_abbrev=False)
        if name in tokens:
            _add_arguments(command, name, lang)
            command_parsers[name] = command
    # argparse takes a value such as -99,999 for a flag, unless it starts with a space. Parameters strip it.
    tokens = [f" {token}" if re.match(r"-[0-9.]+[,;]", token) else _normalize_flag(token) for token in tokens]
    arguments, unknown = parser.parse_known_args(tokens or ["--help"])
    if unknown and unknown[0].startswith("-"):
        flag = unknown[0].partition("=")[0]
        flags = re.findall(r"--[\w-]+", command_parsers[arguments.command].format_help())
        (nearest,) = difflib.get_close_matches(flag, flags, n=1, cutoff=0)
        raise InputError(
            Message("There is no option {}. Did you mean {}?").format(flag, nearest), code="unknown_parameter"
        )
    if unknown:
        message = Message("Unexpected argument '{}'. Enclose a name that contains spaces in quotes.")
        raise InputError(message.format(unknown[0]), code="invalid_argument")
    return arguments


def extract_options(arguments: argparse.Namespace) -> Options:
    return {key: getattr(arguments, key) for key in PARAMETERS}


def _normalize_flag(token: str) -> str:
    """Convert `--N_Components` to `--n-components`."""
    return re.sub(r"^--[\w-]+", lambda flag: flag[0].lower().replace("_", "-"), token)


def _add_arguments(command: argparse.ArgumentParser, name: str, lang: str) -> None:
    help_texts = {key: text.translate(lang) for key, text in _HELP.items()}
    if name in {"app", "template", "install", "uninstall", "doctor"}:
        command.add_argument("--lang", choices=LANGUAGES, type=str.lower, help=LANG.help.translate(lang))
        if name == "app":
            command.add_argument("file", type=Path, nargs="?", help=help_texts["file"])
            command.add_argument("--port", type=int, default=0, metavar="N", help=help_texts["--port"])
            command.add_argument("--no-browser", action="store_true", help=help_texts["--no-browser"])
        if name == "template":
            command.add_argument("file", type=Path, help=help_texts["template"])
        if name == "install":
            command.add_argument("--out", type=Path, metavar="DIR", help=help_texts["build"])
        return
    if name == "describe":
        command.add_argument("--json", action="store_true", help=help_texts["--json"])
    else:
        destination = command.add_mutually_exclusive_group()
        destination.add_argument("--out", type=Path, metavar="DIR", help=help_texts["--out"])
        if name != "demo":
            destination.add_argument("--in-place", action="store_true", help=help_texts["--in-place"])
        command.add_argument("--report", action="store_true", help=help_texts["--report"])
    if name == "demo":
        command.add_argument("--sample", choices=SAMPLES, default="table", help=help_texts["--sample"])
    else:
        command.add_argument("file", type=Path, help=help_texts["file"])
        for flag in ("--sheet", "--range", "--encoding"):
            command.add_argument(flag, help=help_texts[flag])
    if name == "run":
        command.add_argument("--new-rows", type=Path, metavar="FILE", help=help_texts["--new-rows"])
    group = command.add_argument_group(Message("parameters").translate(lang))
    for key, parameter in PARAMETERS.items():
        flags = filter(None, [parameter.short_flag, "--" + key.replace("_", "-")])
        help_text = parameter.help.translate(lang) + (f" [{parameter.default}]" if parameter.default else "")
        group.add_argument(
            *flags, metavar="|".join(parameter.value_type.choices) or "VALUE", help=help_text.replace("%", "%%")
        )
