"""New encodings from old. All their numbers are read together, so relations between them are found."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy

from qfmsym.core.errors import Cost, QfmsymError, magnitude, shown
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.encoding.layers import Layer, scaled
from qfmsym.encoding.numbers.reading import NumberReader, Reading, read_size, simplest


def _common_features(encodings: Sequence[Encoding]) -> int:
    if not encodings:
        raise QfmsymError("At least one encoding is needed, but none was given.")
    features = sorted({require_encoding(encoding).features for encoding in encodings})
    if len(features) > 1:
        raise QfmsymError(
            f"Encodings can be combined only if they have the same number of features; got {features}. "
            "Write each eigenvalue as a tuple, with 0 for a feature that it does not encode."
        )
    return features[0]


def _readings(encodings: Sequence[Encoding]) -> list[Reading]:
    return [reading for encoding in encodings for reading in encoding._readings]


def stack(*encodings: Encoding) -> Encoding:
    """The encodings one after another.

    >>> stack(Encoding([0, 3], layers=5), Encoding([0, 1]))
    Encoding({0, 3} × 5 layers then {0, 1})
    """
    features = _common_features(encodings)
    return Encoding.from_layers(
        [layer for e in encodings for layer in e.layers], features, _readings(encodings)
    )


def _aligned(encodings: Sequence[Encoding]) -> Iterator[Layer]:
    pending = [list(reversed(encoding.layers)) for encoding in encodings]
    while all(pending):
        heads = [layers.pop() for layers in pending]
        counts = {head.count for head in heads}
        if len(counts) > 1 and (any(head.grows for head in heads) or not _are_comparable(counts)):
            raise QfmsymError(
                f"Cannot line up symbolic runs of {shown([head.count for head in heads])} layers. "
                "Use tensor on the matching runs, and stack the results."
            )
        count = min(counts, key=lambda count: count - heads[0].count)
        yield Layer(tuple(factor for head in heads for factor in head.factors), count)
        for layers, head in zip(pending, heads):
            if head.count != count:
                layers.append(Layer(head.factors, simplest(head.count - count)))


def _are_comparable(counts: set[Any]) -> bool:
    first, *others = counts
    return all(sympy.S(other - first).is_Integer for other in others)


def tensor(*encodings: Encoding) -> Encoding:
    """The encodings side by side, in the same layers. They must have the same number of layers.

    >>> tensor(Encoding([0, 3], layers=5), Encoding([0, 1], layers=5))
    Encoding({0, 3} ⊗ {0, 1} × 5 layers)
    """
    features = _common_features(encodings)
    depths = [encoding.depth for encoding in encodings]
    if len(set(depths)) > 1:
        raise QfmsymError(
            f"Encodings side by side need the same number of layers; got {shown(depths)}. "
            "Stack Encoding([0], layers=k) on the shorter one, or use stack to put them one after another."
        )
    return Encoding.from_layers(_aligned(encodings), features, _readings(encodings))


def scale(encoding: Encoding, factor: Any) -> Encoding:
    """The encoding with every eigenvalue multiplied by ``factor``, or by one factor for each feature.

    >>> scale(Encoding([0, 1, 4]), sympy.pi)
    Encoding({0, pi, 4*pi})
    """
    reader, features = NumberReader(), require_encoding(encoding).features
    (by,) = reader.points([factor], "factor")
    if len(by) not in (1, features):
        raise QfmsymError(
            f"Give one factor, or one for each of the {features} features; got {shown(factor)}."
        )
    layers = [
        layer.map(lambda f: scaled(f, by * (features // len(by)))) for layer in encoding.layers
    ]
    return Encoding.from_layers(layers, features, encoding._readings + reader.readings)


def per_feature(encoding: Encoding, features: Any) -> Encoding:
    """One copy of the encoding for each of ``features`` features, side by side.

    >>> per_feature(Encoding([0, 1]), 2)
    Encoding({(0, 0), (1, 0)} ⊗ {(0, 0), (0, 1)})
    """
    copies, width = read_size(features, "features", 1), require_encoding(encoding).features
    if not isinstance(copies, int):
        raise QfmsymError(f"features must be a number, not a symbol; got {shown(features)}.")
    Cost(100 * magnitude(copies * width) ** 2).require(
        "This many features", "Study one feature: they factor."
    )

    def placed(copy: int) -> Encoding:
        before, after = (0,) * (width * copy), (0,) * (width * (copies - copy - 1))
        layers = [
            layer.map(lambda f: f.map(lambda point: before + point + after))
            for layer in encoding.layers
        ]
        return Encoding.from_layers(layers, width * copies, encoding._readings)

    return tensor(*map(placed, range(copies)))
