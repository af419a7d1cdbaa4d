from hypothesis import given
from hypothesis import strategies as st

from saturate.analysis.effects import Effect
from saturate.analysis.resources import EVERYTHING
from saturate.transforms.order import predecessors

resources = st.frozensets(st.sampled_from(["a", "b", "c", EVERYTHING]), max_size=2)
sequences = st.lists(st.none() | st.builds(Effect, resources, resources), max_size=12)


def closure(edges):
    above = []
    for earlier in edges:
        above.append(set(earlier).union(*(above[index] for index in earlier)))
    return above


@given(sequences)
def test_the_edges_are_the_fewest_that_order_all_conflicts(effects):
    conflicts = [
        [
            i
            for i, earlier in enumerate(effects[:j])
            if later and earlier and earlier.conflicts(later)
        ]
        for j, later in enumerate(effects)
    ]
    edges = predecessors(effects)
    above = closure(edges)
    assert above == closure(conflicts)
    assert not any(a in above[b] for earlier in edges for a in earlier for b in earlier)


def test_branches_of_one_group_are_not_ordered():
    write = Effect(writes=frozenset({"a"}))
    branches = [{}, {"r0": "0"}, {"r0": "0", "p0": "0"}, {"r0": "1"}, {"r1": "0"}]
    assert predecessors([write] * 5, branches) == [[], [0], [1], [0], [2, 3]]
