"""The command line. Each command is the Typer `app` of one module, imported only when it is run."""

import sys
import warnings
from importlib import import_module
from importlib.util import find_spec

from relicglass.errors import RelicglassError

COMMANDS = ("demo", "score", "fit", "inspect", "convert", "cluster", "analyze", "strata", "models")


def main() -> None:
    """Run the command in `sys.argv`, and print an error that the user can put right as one line."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        _run(sys.argv[1:])
    except RelicglassError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)


def _run(arguments: list[str]) -> None:
    if arguments and arguments[0] in COMMANDS:
        import_module(f"relicglass.cli.{arguments[0]}").app(
            arguments[1:], prog_name=f"relicglass {arguments[0]}"
        )
        return
    print("commands:", ", ".join(name for name in COMMANDS if find_spec(f"relicglass.cli.{name}")))
