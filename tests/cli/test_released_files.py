"""Files as version 0.1.0 wrote and read them. They must always open, so never edit them."""

import json
from pathlib import Path

import numpy as np
import pytest

import qfmsym as qf

RELEASED = Path(__file__).parents[1] / "released"
PROFILES = {
    "profile.json": ("0 0.1 0.4 0.6", "0 1/10 2/5 3/5"),
    "profile.csv": ("0 1/2 2 3", "0 1/2 2 3"),
}


def designed(run, path):
    found = json.loads(run("design", path, "--dimension", 4, "--layers", 2, "--json")[1])
    assert found["distance"] == 0
    return " ".join(found["eigenvalues"][0])


@pytest.mark.parametrize("name", PROFILES)
def test_a_profile_opens(run, name):
    assert designed(run, RELEASED / name) == PROFILES[name][1]


@pytest.mark.parametrize("name", PROFILES)
def test_a_profile_is_still_written_so(run, name):
    option = "--" + name.partition(".")[2]
    assert (
        run("profile", *PROFILES[name][0].split(), "--layers", 2, option)[1]
        == (RELEASED / name).read_text()
    )


def test_a_claim_file_opens(run):
    code, out, _ = run("verify", RELEASED / "claims.toml", "--json")
    passed = {row["equation"]: row["status"] in ("proved", "checked") for row in json.loads(out)}
    assert code == 0
    assert passed == dict.fromkeys(
        ["eq:count", "eq:gaussian", "eq:peak", "eq:odd", "eq:triangle"], True
    ) | {"folklore": False}


@pytest.mark.parametrize("style", [{}, {"delimiter": ",", "header": "frequency,count"}])
def test_a_profile_as_numpy_writes_it_opens(run, style):
    profile = qf.redundancy(qf.Encoding([0, 0.1, 0.4, 0.6], 2))
    np.savetxt("target.csv", np.array(list(profile.items()), float), **style)
    assert designed(run, "target.csv") == "0 1/10 2/5 3/5"
