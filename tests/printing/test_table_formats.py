"""One table in each of its formats."""

from qfmsym.printing.tables import Table

TABLE = Table.with_header([["k", "count"], ["[1]", "2"], ["10", "<3"]])


def test_text_is_aligned_to_the_right():
    assert TABLE.text().splitlines() == ["  k  count", "[1]      2", " 10     <3"]


def test_an_array_sets_off_its_header_and_footer():
    assert TABLE.array(footer=["sum", "5"]).splitlines() == [
        r"\begin{array}{rr}",
        r"k & count \\ \hline",
        r"[1] & 2 \\",
        r"10 & <3 \\",
        r"\hline sum & 5",
        r"\end{array}",
    ]


def test_a_longtable_guards_a_bracket_after_a_line_break():
    _, header, first, *_ = TABLE.longtable(repeat_header=True).splitlines()
    assert header == r"k & count \\ \hline\endhead"
    assert first == r"{}[1] & 2 \\"


def test_markdown_has_a_rule_below_its_header():
    assert TABLE.markdown().splitlines()[:3] == ["| k | count |", "| ---: | ---: |", "| [1] | 2 |"]


def test_html_escapes_its_cells():
    assert TABLE.html().startswith("<table><tr><th>k</th><th>count</th></tr>")
    assert "<td>&lt;3</td>" in TABLE.html()


def test_an_empty_table_prints_nothing():
    assert Table.with_header([]).text() == Table.with_header([]).markdown() == ""
