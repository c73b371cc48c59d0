"""The tutorial's sample of the digits 3 and 6 has 16 features for each image.

The digits are from MNIST, by Yann LeCun, Corinna Cortes and Christopher Burges. The table that
ships is the output of ``python -m qfmsym.concentration.digits FOLDER``, for a folder with MNIST's
IDX files.
"""

import gzip
import random
import sys
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qfmsym.core.arguments import read_flag
from qfmsym.core.errors import QfmsymError

PRINTED_ACCURACIES = {8: 0.675, 6: 0.61, 4: 0.585, 3: 0.535, 2: 0.475}
"""The tutorial's test accuracies, by the number of qubits."""

_TRAINING_SAMPLES = 1000
_TEST_SAMPLES = 200
_IDX_OF_BYTES = 0x800  # the first word of such a file is this plus its number of axes
_CREDIT = (
    "# From MNIST, by Yann LeCun, Corinna Cortes and Christopher Burges. "
    "Pixels, and sums over 5x5 blocks."
)


class TutorialDigits(NamedTuple):
    """``train`` and ``test`` are each a pair: angles of the shape (samples, 16), and labels."""

    train: tuple[np.ndarray, np.ndarray]
    test: tuple[np.ndarray, np.ndarray]


def _read_idx(folder: Path, stem: str, item_shape: tuple[int, ...]) -> np.ndarray:
    """Return the images or labels in the IDX file whose name begins with ``stem``."""
    axes = len(item_shape) + 1
    paths = [path for path in folder.glob(f"{stem}?idx{axes}-ubyte*") if path.is_file()]
    if not paths:
        raise QfmsymError(f"{folder} has no file {stem}-idx{axes}-ubyte, with or without .gz.")
    path = min(paths)
    try:
        content = path.read_bytes()
        if path.suffix == ".gz":
            content = gzip.decompress(content)
        header = np.frombuffer(content, ">u4", count=axes + 1)
        if header[0] != _IDX_OF_BYTES + axes:
            raise ValueError("its first bytes are not those of one")
        items = np.frombuffer(content, np.uint8, offset=header.nbytes)
        return items.reshape(header[1], *item_shape)
    except (OSError, EOFError, ValueError) as error:
        raise QfmsymError(f"{path} cannot be read as an IDX file of MNIST: {error}.") from None


def _derived_rows(folder: Path, name: str, size: int) -> np.ndarray:
    """Return the rows of `derived_table` for ``size`` digits from the files called ``name``."""
    images = _read_idx(folder, f"{name}-images", (28, 28))
    labels = _read_idx(folder, f"{name}-labels", ())
    wanted = np.flatnonzero(np.isin(labels, (3, 6))).tolist()
    if len(images) != len(labels) or len(wanted) < size:
        raise QfmsymError(
            f"The {name} files need a label for each image, and {size} that are 3 or 6; "
            f"got {len(wanted)}."
        )
    random.Random(0).shuffle(wanted)
    chosen = wanted[:size]
    cropped = images[chosen, 4:24, 4:24].astype(int)
    pixels = cropped[:, 2::5, 2::5]
    block_sums = cropped.reshape(size, 4, 5, 4, 5).sum(axis=(2, 4))
    return np.column_stack([labels[chosen], pixels.reshape(size, 16), block_sums.reshape(size, 16)])


def derived_table(folder: Path) -> np.ndarray:
    """Return a row for each digit: its label, 16 picked pixels, and the sums of 16 blocks.

    The training digits come first.
    """
    train = _derived_rows(folder, "train", _TRAINING_SAMPLES)
    test = _derived_rows(folder, "t10k", _TEST_SAMPLES)
    return np.concatenate([train, test])


def tutorial_digits(averaged: bool = False, folder: str | Path | None = None) -> TutorialDigits:
    """Return the tutorial's 1000 training and 200 test digits, as angles from 0 to π.

    They are MNIST's 3s and 6s. Each image is cropped to 20×20 and cut into 16 blocks of 5×5.

    Parameters
    ----------
    averaged
        Take the mean of each block. The tutorial picks its middle pixel.
    folder
        A folder with MNIST's IDX files, from which to derive the digits again.

    Returns
    -------
    TutorialDigits
        Its ``train`` and ``test`` are each a pair: angles of the shape (samples, 16), and labels.

    Examples
    --------
    >>> angles, labels = tutorial_digits().train
    >>> angles.shape, int((labels == 3).sum())
    ((1000, 16), 498)

    See Also
    --------
    concentration_study, accuracy_study
    """
    averaged = read_flag(averaged, "averaged")
    if folder is None:
        shipped = files("qfmsym.concentration") / "data" / "digits.csv"
        lines = shipped.read_text(encoding="utf-8").splitlines()
        table = np.loadtxt(lines, int, delimiter=",", skiprows=2)
    else:
        table = derived_table(Path(folder))
    labels = table[:, 0]
    brightness = table[:, 17:] / 25 if averaged else table[:, 1:17]
    angles = brightness * np.pi / 256
    return TutorialDigits(
        train=(angles[:_TRAINING_SAMPLES], labels[:_TRAINING_SAMPLES]),
        test=(angles[_TRAINING_SAMPLES:], labels[_TRAINING_SAMPLES:]),
    )


def _print_table(folder: Path) -> None:
    pixels = [f"pixel{i}" for i in range(16)]
    blocks = [f"block{i}" for i in range(16)]
    header = _CREDIT + "\n" + ",".join(["label", *pixels, *blocks])
    np.savetxt(sys.stdout, derived_table(folder), "%d", delimiter=",", header=header, comments="")


if __name__ == "__main__":
    _print_table(Path(sys.argv[1]))
