"""Every output option of every command, onto files that are not plain new ones."""

import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="It needs pipes, modes and /dev/full."
)

COMMANDS = [
    "profile 0 1",
    "derive 0 1 --order 1",
    "design --flat 1 -d 2",
    "concentration --widths 2",
    "circuit model.qasm --inputs x --observable Z",
]
BEGINNINGS = {"out.tex": b"\\documentclass", "out.svg": b"<?xml"}
OUTPUTS = [(command, "--latex", "out.tex") for command in [*COMMANDS, "verify --formula 1=1"]]
OUTPUTS += [(command, "--plot", "out.svg") for command in COMMANDS]


@pytest.fixture(autouse=True)
def model(tmp_path):
    (tmp_path / "model.qasm").write_text("input float x; qubit q; U(x, 0, 0) q;")


def process(arguments, stdout):
    command = [sys.executable, "-m", "qfmsym.cli", *arguments.split()]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize(("command", "option", "name"), OUTPUTS)
def test_a_private_file_stays_private(run, command, option, name):
    Path(name).touch(0o600)
    assert run(*command.split(), option, name)[0] == 0
    assert Path(name).read_bytes().startswith(BEGINNINGS[name])
    assert stat.S_IMODE(Path(name).stat().st_mode) == 0o600
    assert sorted(os.listdir()) == ["model.qasm", name]


@pytest.mark.parametrize(("option", "name"), [("--latex", "out.tex"), ("--plot", "out.svg")])
def test_a_pipe_gets_the_text(run, option, name):
    os.mkfifo(name)
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(Path(name).read_bytes)
        assert run("profile", 0, 1, option, name)[0] == 0
    assert received.result().startswith(BEGINNINGS[name])
    assert Path(name).is_fifo()


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_links_stay_linked(run, link):
    Path("first.tex").touch()
    link("first.tex", "second.tex")
    assert run("profile", 0, 1, "--latex", "second.tex")[0] == 0
    assert Path("first.tex").samefile("second.tex") and Path("first.tex").stat().st_size > 0


def test_a_link_to_the_input_is_not_overwritten(run):
    os.link("model.qasm", "out.tex")
    code, _, errors = run(*COMMANDS[4].split(), "--latex", "out.tex")
    assert code == 2 and "overwrite" in errors


@pytest.mark.parametrize("name", ["/dev/full", "x" * 300, "loop"])
def test_a_failed_output_leaves_no_other(run, name):
    os.symlink("loop", "loop")
    code, _, errors = run("profile", 0, 1, "--plot", "out.svg", "--latex", name)
    assert code == 2 and name in errors
    assert sorted(os.listdir()) == ["loop", "model.qasm"]


def test_a_document_can_go_to_standard_output(tmp_path):
    with (tmp_path / "all.txt").open("w") as file:
        process("profile 0 1 --latex /dev/stdout", file)
    text = (tmp_path / "all.txt").read_text()
    assert (
        text.startswith(r"\documentclass")
        and "3 frequencies" in text.partition(r"\end{document}")[2]
    )


@pytest.mark.parametrize("arguments", ["profile 0 1", "--help"])
def test_a_full_disk_is_a_message(arguments):
    with open("/dev/full", "w") as full:
        result = process(arguments, full)
    assert result.returncode == 2
    assert result.stderr.endswith(f"standard output: {os.strerror(errno.ENOSPC)}.\n")
    assert "Traceback" not in result.stderr
