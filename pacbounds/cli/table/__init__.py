"""The table reader that all commands share. `--help` needs only `Encoding`, so the rest loads lazily."""

from typing import Annotated

import typer

lazy from pacbounds.cli.table.cells import Label
lazy from pacbounds.cli.table.columns import Table
lazy from pacbounds.cli.table.reader import read_table

__all__ = ["Encoding", "Label", "Table", "read_table"]

Encoding = Annotated[str, typer.Option(help="The text encoding of FILE, such as cp1252 or utf-16.")]
