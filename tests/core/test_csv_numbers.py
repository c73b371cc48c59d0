"""Both commands that take a CSV file read its numbers by one rule."""

import pytest

from qfmsym import QfmsymError
from qfmsym.concentration.data_files import read_labelled
from qfmsym.inverse.files import read_target_file


def as_features(folder, cells):
    path = folder / "data.csv"
    path.write_text("x\tlabel\n" + "".join(f"{cell}\tcat\n" for cell in cells), encoding="utf-8")
    return read_labelled(path, None).data[:, 0].tolist()


def as_target(folder, cells):
    path = folder / "target.csv"
    rows = "".join(f"{i}\t{cell}\n" for i, cell in enumerate(cells))
    path.write_text("frequency\tvalue\n" + rows, encoding="utf-8")
    _, values = read_target_file(path)
    return [float(value) for value in values]


@pytest.mark.parametrize("read", [as_features, as_target])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["1234,567", "2"], [1234.567, 2]),
        (["−1,5e2", "+3"], [-150, 3]),
        (["1.234", "−2"], [1.234, -2]),
    ],
)
def test_a_comma_marks_decimals_where_the_file_shows_it(tmp_path, read, cells, expected):
    assert read(tmp_path, cells) == pytest.approx(expected, rel=1e-15)


@pytest.mark.parametrize("read", [as_features, as_target])
@pytest.mark.parametrize(
    "cells",
    [
        ["1,234", "7"],
        ["1,234", "12,500"],
        ["1,234e3", "7"],
        ["1,234", "0.5"],
        ["0,5", "1.800"],
        ["1,234.5", "0,5"],
        ["1,234,567", "0,5"],
    ],
)
def test_any_other_comma_is_refused(tmp_path, read, cells):
    with pytest.raises(QfmsymError, match=r"row 2, column .* is ambiguous"):
        read(tmp_path, cells)


def test_a_point_between_thousands_is_refused_after_a_typeset_minus(tmp_path):
    path = tmp_path / "target.csv"
    path.write_text("frequency;value\n−1.000;1\n0;2\n", encoding="utf-8")
    with pytest.raises(QfmsymError, match="row 2 is ambiguous"):
        read_target_file(path)
