"""The base classes by which a result shows itself in Jupyter and in a terminal."""

from sympy.printing.latex import LatexPrinter

from qfmsym.printing.escaping import escaped
from qfmsym.printing.tables import Table


class Typeset:
    """A result that typesets itself, through SymPy's printing protocol and in Jupyter."""

    def latex(self, short: bool) -> str:
        """Return this result as LaTeX for math mode.

        Parameters
        ----------
        short
            Whether to leave out rows and digits, so that it fits a screen.
        """
        raise NotImplementedError

    def _latex(self, printer: LatexPrinter) -> str:
        return self.latex(short=False)

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex(short=True)}$"


class Tabular(Typeset):
    """A result that shows itself as a `Table` of plain text."""

    def cells(self) -> list[list[str]]:
        """Return the rows of the table as text. The first row is the header."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return Table.with_header(self.cells()).text()

    def latex(self, short: bool) -> str:
        cells = [list(map(escaped, row)) for row in self.cells()]
        return Table.with_header(cells).array()

    def _repr_html_(self) -> str:
        return Table.with_header(self.cells()).html()
