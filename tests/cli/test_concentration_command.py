import json

import numpy as np
import pytest

import qfmsym as qf
from qfmsym.concentration.data_files import read_labelled

DATA = np.random.default_rng(0).uniform(-5, 20, (12, 3)).round(2)
LABELS = ["cat", "dog", "eel"] * 4
CLEAN = "a,b,c,label\n" + "".join(
    f"{a},{b},{c},{label}\n" for (a, b, c), label in zip(DATA, LABELS)
)
SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "title": "Label, survey\n,,,\n\n" + CLEAN.replace("dog\n", "dog\n,,,\n\n"),
    "case": CLEAN.replace("label", " Label ").replace("cat", "CAT", 1).replace(",", ", "),
    "index": "".join(f"{i or ''},{line},\n" for i, line in enumerate(CLEAN.splitlines())),
    "ids": "".join(
        f"{7 * i % 13 or 'sample_id'},{line}\n" for i, line in enumerate(CLEAN.splitlines())
    ),
    "shuffled index": "".join(
        f"{7 * i % 13 or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())
    ),
    "wrapped header": CLEAN.replace(",b,", ',"b\n(cm)",'),
    "quoted": "".join(
        '"' + line.replace(",", '","').replace(".", ",") + '"\n' for line in CLEAN.splitlines()
    ),
}


def test_the_example(run, tmp_path):
    code, out, _ = run("concentration", "--widths", "4,2", "--plot", "d.png", "--latex", "d.tex")
    assert code == 0 and "0.196486" in out and "0.009023" in (tmp_path / "d.tex").read_text()


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(run, tmp_path, form):
    (tmp_path / "data.csv").write_text(SAVED[form], encoding="utf-8", newline="")
    code, out, _ = run("concentration", "data.csv", "--widths", "2", "--json")
    angles = (DATA - DATA.min(0)) / np.ptp(DATA, 0) * np.pi
    expected = {
        label: qf.renyi2(qf.average_state(qf.angle_encoding(2, 3), angles[i::3]))
        for i, label in enumerate(LABELS[:3])
    }
    assert code == 0 and json.loads(out)["widths"][0]["divergence"] == pytest.approx(expected)
    assert "0 to π" in json.loads(out)["scaling"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Title\n\n" + CLEAN + "1,,3,cat\n", "row 16, column 'b' is empty"),
        (CLEAN + "1,2,n/a,cat\n", "row 14, column 'c' is 'n/a'"),
        (CLEAN + "1,2,3\n", "row 14, column 'label' is empty"),
        (CLEAN + "1,2,3,cat,4\n", "Row 14 has a value in column 5"),
        (CLEAN + '"1,234",2,3,cat\n', "ambiguous"),
        (CLEAN + "1,2,3,Total\n", "'Total' in row 14"),
        (CLEAN.replace("label", "kind"), "--label"),
        ("a,label\n", "no row"),
        ("", "no columns"),
    ],
    ids=range(9),
)
def test_a_bad_cell_is_named(run, tmp_path, text, cause):
    (tmp_path / "data.csv").write_text(text)
    code, _, err = run("concentration", "data.csv")
    assert code == 2 and cause in err


CLASSES = np.arange(12) % 3
LABEL_LAST = np.column_stack([DATA, CLASSES])


@pytest.mark.parametrize(
    ("table", "style", "options"),
    [
        (LABEL_LAST, {}, ""),
        (LABEL_LAST, {"delimiter": ","}, ""),
        (LABEL_LAST, {"delimiter": ",", "fmt": "%g"}, "--label 4"),
        (LABEL_LAST, {"delimiter": "\t", "header": "my data"}, "--label -1"),
        (LABEL_LAST, {"fmt": "%8.2f", "header": "a b c label"}, ""),
        (LABEL_LAST, {"delimiter": ";", "header": "a;b;c;kind"}, "--label 4"),
        (LABEL_LAST, {"delimiter": ",", "header": "0,1,2,3", "comments": ""}, "--label 3"),
        (np.column_stack([CLASSES, DATA]), {"delimiter": ",", "fmt": "%g"}, "--label 1"),
        (np.column_stack([CLASSES, DATA]), {"delimiter": ",", "header": "label,a,b,c"}, ""),
        (np.column_stack([np.arange(12), LABEL_LAST]), {}, "--ignore 1"),
    ],
    ids=range(10),
)
def test_files_as_numpy_writes_them(run, table, style, options):
    np.savetxt("data.csv", table, **style)
    code, out, _ = run(
        "concentration", "data.csv", "--widths", "2", "--scale", "none", "--json", *options.split()
    )
    assert code == 0 and json.loads(out)["samples"] == {"0": 4, "1": 4, "2": 4}
    expected = qf.renyi2(qf.average_state(qf.angle_encoding(2, 3), DATA[1::3]))
    assert json.loads(out)["widths"][0]["divergence"]["1"] == pytest.approx(expected)


def test_no_sample_is_taken_for_a_header(run, tmp_path):
    rows = "".join(f"{a},{b},{'ny'[i % 2]}\n" for i, (a, b, _) in enumerate(DATA))
    (tmp_path / "data.csv").write_text(rows)
    assert json.loads(run("concentration", "data.csv", "--json")[1])["samples"] == {"n": 6, "y": 6}
    (tmp_path / "data.csv").write_text("n/a,2,n\n" + rows)
    assert "row 1, column 1 is 'n/a'" in run("concentration", "data.csv", "--label", "3")[2]
    (tmp_path / "data.csv").write_text("0,1,2\n3,4,2\n5,6,1\n7,8,1\n")
    assert "header or a sample" in run("concentration", "data.csv")[2]


@pytest.mark.parametrize(
    ("text", "named", "remedy"),
    [
        (CLEAN.replace("label", "kind"), "--label", "--label kind"),
        (CLEAN.replace("a,b,c,label", "class,b,c,class"), "--label", "--label 4"),
        (CLEAN.replace("a,b,c,label", "x,b,c,y"), "--label", "--label y"),
        (CLEAN.replace("\n", ",note\n"), "--ignore", "--ignore note"),
        (CLEAN.replace("\n", ",note\n").partition("\n")[2], "--ignore", "--label 4 --ignore 5"),
    ],
    ids=range(5),
)
def test_the_named_options_work(run, tmp_path, text, named, remedy):
    (tmp_path / "data.csv").write_text(text)
    assert named in run("concentration", "data.csv")[2]
    assert (
        "12 samples of 3 features, in 3 classes"
        in run("concentration", "data.csv", *remedy.split())[1]
    )


def test_very_long_rows(tmp_path):
    rows = "".join(f"{i}.{'0' * 500}," * 300 + f"{i % 2}\n" for i in range(1, 5))
    (tmp_path / "data.csv").write_text(rows)
    assert read_labelled(tmp_path / "data.csv", None).labels.tolist() == [1, 0, 1, 0]
