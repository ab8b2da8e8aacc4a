"""The `xl-tsvd` command."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from xl_tsvd.cli import commands
from xl_tsvd.cli.arguments import detect_language, parse_arguments
from xl_tsvd.cli.console import Console
from xl_tsvd.cli.renderer_process import render_in_subprocess
from xl_tsvd.errors import InputError, use_language
from xl_tsvd.i18n import Message


def run_program() -> int:
    """The process entry point. Garbage collection during imports and at exit would take a third of the run time."""
    gc.disable()
    # Idle BLAS threads busy-wait for 2**28 cycles by default, on the core that the renderer needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    status = main(use_subprocess=True)
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None, use_subprocess: bool = False) -> int:
    tokens = list(sys.argv[1:] if argv is None else argv)
    console = Console(detect_language(tokens))
    try:
        with use_language(console.lang):
            arguments = parse_arguments(tokens, console.lang)
            command = commands.COMMANDS[arguments.command]
            has_charts = command in (commands.run_file_job, commands.run_demo)
            with render_in_subprocess() if use_subprocess and has_charts else nullcontext():
                return command(arguments, console) or 0
    except InputError as error:
        console.print_error(str(error))
        return 2
    except MemoryError:
        console.print_error(Message("There is not enough memory for this data."))
        return 2
    except KeyboardInterrupt:
        console.print_error(Message("Stopped."))
        return 130
