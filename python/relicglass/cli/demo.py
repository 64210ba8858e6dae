"""`relicglass demo`."""

from pathlib import Path
from typing import Annotated

import typer

from relicglass.cli.common import Seed, new_app, progress_bar

app = new_app()


@app.command()
def demo(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write.")] = Path(
        "relicglass-demo"
    ),
    rows: Annotated[int, typer.Option(min=40, max=10_000_000, help="Analyses to simulate.")] = 120,
    seed: Seed = 0,
) -> None:
    """Simulate a survey, score it and write a report. The data is synthetic.

    \b
    Examples:
      relicglass demo
      relicglass demo --rows 1000 -o trial
    """
