"""The options that say where a bulk command's rows come from, and where its work is done."""

from typing import Annotated

import typer

SourceNames = Annotated[
    list[str],
    typer.Argument(
        metavar="IN...",
        help="CSV, Excel or Parquet files, folders, globs, - for standard input, or a database: "
        "sqlite:///FILE or postgresql://USER@HOST/NAME.",
    ),
]
TableName = Annotated[str | None, typer.Option("--table", metavar="NAME", help="The database table to read.")]
Query = Annotated[str | None, typer.Option(metavar="SQL", help="A query to read instead of a table.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Do the work on the workers of this Dask scheduler.")
]
