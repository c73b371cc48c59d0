"""Finding the clusters of qubits that some gates or terms couple."""

from collections.abc import Collection, Sequence
from typing import NamedTuple


class QubitCluster(NamedTuple):
    """Coupled ``qubits`` and the positions of the ``members`` that act on them, both ascending."""

    qubits: tuple[int, ...]
    members: tuple[int, ...]


def qubit_clusters(supports: Sequence[Collection[int]]) -> list[QubitCluster]:
    """Join the ``supports`` that share a qubit, directly or through others.

    A support is the set of qubits on which a gate or a term acts, and must not be empty. The
    clusters come in the order of their lowest qubits.

    >>> [tuple(cluster) for cluster in qubit_clusters([{4}, {2, 3}, {0, 1}, {1, 3}])]
    [((0, 1, 2, 3), (1, 2, 3)), ((4,), (0,))]
    """
    members_of: dict[int, list[int]] = {}
    for position, label in enumerate(_labels(supports)):
        members_of.setdefault(label, []).append(position)
    clusters = []
    for members in members_of.values():
        qubits = {qubit for member in members for qubit in supports[member]}
        clusters.append(QubitCluster(tuple(sorted(qubits)), tuple(members)))
    return sorted(clusters)


def _labels(supports: Sequence[Collection[int]]) -> list[int]:
    """Give each support a number that it shares with just those of its own cluster."""
    # In the graph, an edge leads from each support's lowest qubit to each of its others.
    lowest = [min(support) for support in supports]
    edges = []
    for start, support in zip(lowest, supports):
        edges += [(start, qubit) for qubit in support if qubit != start]
    if not edges:  # most layers have one-qubit gates only, and a graph would take longer than they
        return lowest

    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = max(map(max, supports)) + 1
    graph = coo_array(([1.0] * len(edges), tuple(zip(*edges))), shape=(size, size))
    _, label_of_qubit = connected_components(graph, directed=False)
    return label_of_qubit[lowest].tolist()
