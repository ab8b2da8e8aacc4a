"""`python -m xl_tsvd`, for when the `xl-tsvd` command is not on the PATH."""

import sys

from xl_tsvd.cli import run_program

sys.exit(run_program())
