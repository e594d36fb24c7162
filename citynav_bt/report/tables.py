"""A table of results as text, Markdown, CSV or LaTeX, in each of which text stays text."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from citynav_bt.errors import InputError, did_you_mean

Cell = str | int | float | None

_LATEX = {mark: f"\\{mark}" for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row, it would be an argument of the line break before
    "*": "{*}",
}


@dataclass(frozen=True)
class Table:
    """Rows whose first cell names them."""

    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def render(self, form: str = "text") -> str:
        """Return the table as `text`, `markdown`, `csv` or `latex`."""
        return _FORMS[check_form(form)](self)

    def cells(self, escape: Callable[[str], str] = str, missing: str = "-") -> list[list[str]]:
        def spelt(cell: Cell) -> str:
            if isinstance(cell, str):
                return escape(" ".join(cell.split()))
            if isinstance(cell, float):
                return f"{cell:z.1f}"
            return missing if cell is None else str(cell)

        return [list(map(spelt, row)) for row in (self.headings, *self.rows)]


def check_form(form: str) -> str:
    """Return the name of a form of table, or raise `InputError`."""
    if form.lower() not in _FORMS:
        raise InputError(f"There is no format '{form}'. {did_you_mean(form, _FORMS)}")
    return form.lower()


def _aligned(rows: list[list[str]]) -> list[list[str]]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [[name.ljust(first), *map(str.rjust, cells, widths)] for name, *cells in rows]


def _text(table: Table) -> str:
    return "\n".join("  ".join(row) for row in _aligned(table.cells()))


def _markdown(table: Table) -> str:
    head, *rows = table.cells(lambda text: re.sub(r"[\\`*_\[\]<>|&$~!]", r"\\\g<0>", text))
    rule = ["---", *["--:"] * (len(head) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows))


def _csv(table: Table) -> str:
    file = io.StringIO()
    # A spreadsheet runs a cell that begins with one of these as a formula.
    rows = table.cells(lambda text: re.sub(r"^[=+\-@]", r"'\g<0>", text), missing="")
    csv.writer(file, lineterminator="\n").writerows(rows)
    return file.getvalue().rstrip()


def _latex(table: Table) -> str:
    cells = _aligned(table.cells(lambda text: text.translate(str.maketrans(_LATEX))))
    head, *rows = (" & ".join(row) + r" \\" for row in cells)
    begin = rf"\begin{{tabular}}{{l{'r' * (len(table.headings) - 1)}}}"
    return "\n".join([begin, r"\hline", head, r"\hline", *rows, r"\hline", r"\end{tabular}"])


_FORMS = {"text": _text, "markdown": _markdown, "csv": _csv, "latex": _latex}
