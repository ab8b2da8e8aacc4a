"""`install_addin.py LANG`: installs the add-in if Excel is present. The add-in stores this interpreter's path."""

import sys

from xl_tsvd.cli import main
from xl_tsvd.excel.addin.installation import is_addin_required

if __name__ == "__main__" and is_addin_required(sys.platform):
    sys.exit(main(["install", "--lang", sys.argv[1]]))
