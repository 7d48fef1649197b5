"""The `svr-explorer` command."""

import os
import sys
from pathlib import Path

from streamlit.web import cli

_FILE_VARIABLE = "SVR_EXPLORER_FILE"
_USAGE = """usage: svr-explorer [FILE] [Streamlit's flags, such as --server.port 8600]

Opens SVR Explorer in the browser, with FILE (a table or a saved experiment) loaded if it is given."""


def opening_file() -> Path | None:
    return Path(name) if (name := os.environ.get(_FILE_VARIABLE)) else None


def main() -> None:
    flags, files, arguments = [], [], iter(sys.argv[1:])
    for argument in arguments:
        if argument in ("-h", "--help"):
            return print(_USAGE)
        if argument.startswith("-"):  # each of Streamlit's flags takes a value
            flags += [argument] if "=" in argument else [argument, next(arguments, "")]
        else:
            files.append(Path(argument))
    if len(files) > 1:
        sys.exit(f"Give one file at a time.\n{_USAGE}")
    for file in files:
        if not file.is_file():
            sys.exit(f"There is no file at {file}.")
        os.environ[_FILE_VARIABLE] = str(file.resolve())
    package = Path(__file__).parent
    site = package / "site" if (package / "site").is_dir() else package.parent  # a wheel, or a checkout
    return cli.main(["run", str(site / "app.py"), *flags], prog_name="svr-explorer")
