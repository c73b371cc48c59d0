import json
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "docs" / "claims.toml"
TRUE = "[[claim]]\nid = 'a'\nformula = '1 + 1 = 2'\n"


def test_the_ledger_as_json_table_and_latex(run, tmp_path):
    code, out, _ = run(
        "verify", "--only", "21", "--only", "23", "--json", "--latex", tmp_path / "ledger.tex"
    )
    rows = [(row["source"], row["equation"], row["status"]) for row in json.loads(out)]
    assert (code, rows) == (0, [("redundancy", "21", "proved"), ("redundancy", "23", "refuted")])
    assert "Errata" in (tmp_path / "ledger.tex").read_text()
    assert "1 refuted; all as expected" in run("verify", "--only", "23")[1]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["--formula", r"\binom{2L}{L-\omega}", "0", "1"], 0),
        ([r"\binom{2L}{L-\omega}", "0", "2"], 1),
        (
            [
                "--formula",
                r"d - |\omega|",
                "--family",
                "arithmetic",
                "d",
                "--where",
                r"|\omega| \le d",
            ],
            0,
        ),
        (["--formula", r"4^L/\sqrt{\pi L}", "--pauli", "1", "--asymptotic"], 0),
        (["--formula", r"\sum_{k=1}^n k = n(n+1)/2"], 0),
        (["--formula", "1/2L", "0", "1"], 2),
        (["--formula", "x"], 2),
        (["missing.toml"], 2),
        (["--asymptotic"], 2),
    ],
)
def test_one_formula(run, arguments, code):
    assert run("verify", *arguments)[0] == code


def test_the_documented_file_passes(run):
    code, out, _ = run("verify", EXAMPLE)
    assert code == 0 and "all as expected" in out


@pytest.mark.parametrize(
    ("text", "code", "shown"),
    [
        ("\ufeff" + TRUE.replace("\n", "\r\n").replace("formula", "Formula"), 0, "1 proved"),
        (TRUE.replace("2", "3"), 1, "not as expected: a"),
        (TRUE + "expect = 'refuted'", 1, "it should be refuted"),
        (TRUE + "were = 'x > 0'", 2, "Is it 'where'"),
        (TRUE + "procedure = 'matrices'", 2, "unknown key"),
        (TRUE * 2, 2, "Two claims"),
        (TRUE + "encoding = { eigenvalues = ['__import__(1)'] }", 2, "claim a"),
        (TRUE.replace("'1 + 1 = 2'", r'"\omega = 2"'), 2, "single quotes"),
        ("", 2, "at least one"),
    ],
)
def test_files(run, tmp_path, text, code, shown):
    (path := tmp_path / "draft.toml").write_text(text, encoding="utf-8", newline="")
    found, out, err = run("verify", path)
    assert found == code and shown in out + err


def test_a_users_text_stays_text_in_latex(run, tmp_path):
    (path := tmp_path / "draft.toml").write_text(
        TRUE.replace("2", r"2 % \input{a}") + r"note = '\input{b} 50%'"
    )
    assert run("verify", path, "--latex", tmp_path / "draft.tex")[0] == 0
    assert r"\input" not in (tmp_path / "draft.tex").read_text()
    assert run("verify", path, "--latex", path)[0] == 2 and path.read_text().startswith("[[claim]]")
