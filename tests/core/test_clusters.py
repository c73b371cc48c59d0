from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from qfmsym.core.clusters import qubit_clusters


def merged_pairwise(supports):
    parts = [(set(support), {position}) for position, support in enumerate(supports)]
    while pair := next(((a, b) for a, b in combinations(parts, 2) if a[0] & b[0]), None):
        first, second = pair
        parts = [part for part in parts if part not in pair]
        parts.append((first[0] | second[0], first[1] | second[1]))
    return sorted((tuple(sorted(qubits)), tuple(sorted(members))) for qubits, members in parts)


@given(st.lists(st.sets(st.integers(0, 14), min_size=1, max_size=3), max_size=9))
def test_clusters_are_what_merging_overlaps_leaves(supports):
    assert qubit_clusters(supports) == merged_pairwise(supports)
