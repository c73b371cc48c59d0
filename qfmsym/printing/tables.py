"""The one writer of tables: as plain text, LaTeX, Markdown or HTML."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

Cells = Sequence[str]

_MARKDOWN_RULES = {"l": "---", "r": " ---: "}


@dataclass(frozen=True)
class Table:
    r"""Rows of cells. For LaTeX and Markdown, the cells must be written in that language.

    >>> table = Table([("0", "2"), ("1", "1")], header=("k", "count"))
    >>> print(table.text())
    k  count
    0      2
    1      1
    >>> print(Table([("a", "1")], columns="rl").array())
    \begin{array}{rl} a & 1 \end{array}
    """

    rows: Sequence[Cells]
    header: Cells = ()
    columns: str = ""
    """The alignment in LaTeX's notation, such as ``"r|l"``. By default it is to the right."""

    @classmethod
    def with_header(cls, cells: Sequence[Cells]) -> "Table":
        """Return the table whose header is the first row of ``cells``."""
        return cls(cells[1:], header=cells[0]) if cells else cls([])

    @property
    def _all_rows(self) -> Sequence[Cells]:
        return [self.header, *self.rows] if self.header else self.rows

    @property
    def _alignment(self) -> str:
        return self.columns or "r" * len(self._all_rows[0])

    def text(self) -> str:
        """Return plain text, with every column aligned to the right."""
        rows = [list(map(_on_one_line, row)) for row in self._all_rows]
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        return "\n".join(lines)

    def array(self, footer: Cells = ()) -> str:
        """Return a LaTeX ``array`` for math mode. A rule sets off the header and the footer."""
        opening = rf"\begin{{array}}{{{self._alignment}}}"
        rows = [" & ".join(row) for row in self.rows]
        if footer:
            rows.append(r"\hline " + " & ".join(footer))
        if not self.header:
            return " ".join([opening, r" \\ ".join(rows), r"\end{array}"])
        header = " & ".join(self.header) + r" \\ \hline"
        return "\n".join([opening, header, " \\\\\n".join(rows), r"\end{array}"])

    def longtable(self, repeat_header: bool = False) -> str:
        """Return a LaTeX ``longtable`` for text mode, which may run over several pages."""
        below_header = r"\endhead" if repeat_header else r"\noalign{\smallskip}"
        lines = [
            rf"\begin{{longtable}}{{{self._alignment}}}",
            _longtable_row(self.header) + r" \hline" + below_header,
            *map(_longtable_row, self.rows),
            r"\end{longtable}",
        ]
        return "\n".join(lines)

    def markdown(self) -> str:
        """Return a Markdown table. Markdown has none without a header."""
        if not self.header:
            return ""
        rule = "|".join(_MARKDOWN_RULES[letter] for letter in self._alignment)
        lines = [_markdown_row(self.header), f"|{rule}|", *map(_markdown_row, self.rows)]
        return "\n".join(lines)

    def html(self) -> str:
        """Return an HTML table of plain-text cells."""
        rows = [_html_row(self.header, "th")]
        rows += [_html_row(row, "td") for row in self.rows]
        return f"<table>{''.join(rows)}</table>"


def _on_one_line(cell: str) -> str:
    return " ".join(cell.splitlines())


def _longtable_row(cells: Cells) -> str:
    row = " & ".join(cells) + r" \\"
    # The line break before the row would take a bracket or a star as its own option.
    return "{}" + row if row.startswith(("[", "*")) else row


def _markdown_row(cells: Cells) -> str:
    return f"| {' | '.join(cells)} |"


def _html_row(cells: Cells, tag: str) -> str:
    tagged = "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells)
    return f"<tr>{tagged}</tr>"
