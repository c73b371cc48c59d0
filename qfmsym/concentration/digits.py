"""The tutorial's sample of the digits 3 and 6, with 16 features each.

The digits are from MNIST, by Yann LeCun, Corinna Cortes and Christopher Burges. The table that ships is the output of
``python -m qfmsym.concentration.digits FOLDER``, for a folder with MNIST's IDX files.
"""

import gzip
import random
import sys
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qfmsym.core.errors import QfmsymError

PRINTED_ACCURACIES = {8: 0.675, 6: 0.61, 4: 0.585, 3: 0.535, 2: 0.475}
"""The tutorial's test accuracies, by the number of qubits."""

_SIZES = {"train": 1000, "t10k": 200}
_CREDIT = "# From MNIST, by Yann LeCun, Corinna Cortes and Christopher Burges. Pixels, and sums over 5x5 blocks."


class Digits(NamedTuple):
    """Each is a pair (angles of the shape (samples, 16), labels)."""

    train: tuple[np.ndarray, np.ndarray]
    test: tuple[np.ndarray, np.ndarray]


def _idx(folder: Path, stem: str, shape: tuple[int, ...]) -> np.ndarray:
    paths = sorted(
        path for path in folder.glob(f"{stem}?idx{len(shape) + 1}-ubyte*") if path.is_file()
    )
    if not paths:
        raise QfmsymError(
            f"{folder} has no file {stem}-idx{len(shape) + 1}-ubyte, with or without .gz."
        )
    try:
        content = (
            gzip.decompress(paths[0].read_bytes())
            if paths[0].suffix == ".gz"
            else paths[0].read_bytes()
        )
        header = np.frombuffer(content, ">u4", len(shape) + 2)
        if header[0] != 0x801 + len(shape):
            raise ValueError("its first bytes are not those of one")
        return np.frombuffer(content, np.uint8, offset=header.nbytes).reshape(header[1], *shape)
    except (OSError, EOFError, ValueError) as error:
        raise QfmsymError(f"{paths[0]} cannot be read as an IDX file of MNIST: {error}.") from None


def derived_table(folder: Path) -> np.ndarray:
    """A row for each digit, the training ones first: its label, 16 picked pixels, and the sums of 16 blocks."""
    parts = []
    for name, size in _SIZES.items():
        images, labels = (
            _idx(folder, f"{name}-images", (28, 28)),
            _idx(folder, f"{name}-labels", ()),
        )
        wanted = np.flatnonzero(np.isin(labels, (3, 6))).tolist()
        if len(images) != len(labels) or len(wanted) < size:
            raise QfmsymError(
                f"The {name} files need a label for each image, and {size} that are 3 or 6; got {len(wanted)}."
            )
        random.Random(0).shuffle(wanted)
        cropped = images[wanted[:size], 4:24, 4:24].astype(int)
        features = cropped[:, 2::5, 2::5], cropped.reshape(size, 4, 5, 4, 5).sum((2, 4))
        parts.append(
            np.column_stack([labels[wanted[:size]], *(each.reshape(size, 16) for each in features)])
        )
    return np.concatenate(parts)


def tutorial_digits(averaged: bool = False, folder: str | Path | None = None) -> Digits:
    """The tutorial's 1000 training and 200 test digits, as angles from 0 to π. They are MNIST's 3s and 6s.

    Each image is cropped to 20×20. The tutorial picks the middle pixel of each 5×5 block, and ``averaged`` takes the
    block's mean. With a ``folder`` of MNIST's IDX files they are derived again from those.

    >>> angles, labels = tutorial_digits().train
    >>> angles.shape, int((labels == 3).sum())
    ((1000, 16), 498)
    """
    if folder is None:
        text = (files("qfmsym.concentration") / "data" / "digits.csv").read_text(encoding="utf-8")
        table = np.loadtxt(text.splitlines()[2:], int, delimiter=",")
    else:
        table = derived_table(Path(folder))
    angles, split = (
        (table[:, 17:] / 25 if averaged else table[:, 1:17]) * np.pi / 256,
        _SIZES["train"],
    )
    return Digits((angles[:split], table[:split, 0]), (angles[split:], table[split:, 0]))


if __name__ == "__main__":
    names = ["label", *(f"{kind}{i}" for kind in ("pixel", "block") for i in range(16))]
    np.savetxt(
        sys.stdout,
        derived_table(Path(sys.argv[1])),
        "%d",
        ",",
        header=f"{_CREDIT}\n{','.join(names)}",
        comments="",
    )
