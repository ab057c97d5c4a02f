"""Reading the tab-separated tables."""

from collections.abc import Iterator
from pathlib import Path


class TableError(Exception):
    """A mistake in a table. Its text begins with the file and line."""


def rows(table: Path, columns: int) -> Iterator[tuple[str, list[str]]]:
    """Each row's place and cells. A cell that is missing or "-" is empty."""
    for number, line in enumerate(table.read_text("utf-8").splitlines(), 1):
        if not line or line.startswith(("#", "name\t")):
            continue
        cells = ["" if cell == "-" else cell for cell in line.split("\t")]
        if len(cells) > columns:
            raise TableError(f"{table}:{number}: there are more than {columns} columns")
        yield f"{table}:{number}", cells + [""] * (columns - len(cells))
