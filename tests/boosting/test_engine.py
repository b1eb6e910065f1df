import numpy as np
import pytest

from birdmiml.boosting import TERMINAL, Graph, Node, OnDemand, Stumps
from birdmiml.boosting.controllers import Always, ByCuts, ByMargin, BySign, ByWinner


def make_stump(column, votes, threshold=0.0):
    votes = np.float32([votes])
    return Stumps(np.array([column]), np.float32([threshold]), votes, 0 * votes, 0 * votes[0])


def test_walk_counts_shared_successor_once_per_path():
    graph = Graph(
        (
            Node(make_stump(0, [1, 2]), Always((2, 3))),
            Node(make_stump(1, [1000, 0])),
            Node(make_stump(1, [10, 0]), ByCuts((TERMINAL, 1))),
            Node(make_stump(0, [0, 100]), ByWinner((TERMINAL, 1))),
        )
    )
    walk = graph.walk(np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]))
    assert walk.scores.tolist() == [
        [1 + 10 + 1000 + 1000, 2 + 100],
        [1 - 10 - 1000, 2 + 100],
        [-1 + 10 + 1000, -2 - 100],
        [-1 - 10, -2 - 100],
    ]
    assert walk.evaluations.tolist() == [4, 4, 4, 3]
    assert walk.rows_by_node[1].tolist() == [0, 1, 2]


def test_silent_node_routes_and_counts_evaluations_but_adds_no_score():
    leaves = Node(Stumps.constant([-7])), Node(Stumps.constant([7]))
    graph = Graph((Node(make_stump(0, [3]), BySign((1, 2)), silent=True), *leaves))
    walk = graph.walk(np.array([[-1], [0], [1]]))
    assert walk.scores.ravel().tolist() == [-7, -7, 7]
    assert walk.evaluations.tolist() == [1, 1, 1]


def test_by_margin_routes_on_cumulative_scores():
    low_margin_controller = ByMargin(np.float32([1.5]), np.array([2, TERMINAL]))
    graph = Graph(
        (
            Node(Stumps.constant([3, 1, 0]), Always((1,))),
            Node(make_stump(0, [0, 1, 0]), low_margin_controller),
            Node(Stumps.constant([0, 0, 9])),
        )
    )
    assert graph.walk(np.array([[1], [-1]])).scores.tolist() == [[3, 2, 9], [3, 0, 0]]


@pytest.mark.parametrize(
    ("successors", "message"), [((0,), "cycle"), ((1,), "cycle"), ((2,), "out of range")]
)
def test_graph_rejects_cycle_or_out_of_range_successor(successors, message):
    with pytest.raises(ValueError, match=message):
        Graph(
            (Node(make_stump(0, [1]), Always((1,))), Node(make_stump(0, [1]), Always(successors)))
        )


def test_walk_rejects_table_with_too_few_columns():
    with pytest.raises(ValueError, match="column 3"):
        Graph((Node(make_stump(3, [1])),)).walk(np.zeros((2, 3)))


def test_on_demand_computes_group_once_per_visiting_input():
    calls = []

    def compute_group(group, rows):
        calls.append((group, rows.tolist()))
        return np.float32([[1], [-1], [1]])[rows]

    graph = Graph(
        (
            Node(make_stump(0, [1]), BySign((TERMINAL, 1)), group=0),
            Node(make_stump(1, [1]), Always((2,)), group=1),
            Node(make_stump(0, [1]), group=0),
        )
    )
    assert graph.walk(OnDemand(3, [[0], [1], [2]], compute_group)).scores.ravel().tolist() == [
        3,
        -1,
        3,
    ]
    assert calls == [(0, [0, 1, 2]), (1, [0, 2])]
