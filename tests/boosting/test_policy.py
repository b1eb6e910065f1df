from birdmiml import boosting
from birdmiml.boosting import BinnedDataset, Node, Stumps
from birdmiml.boosting.policy import DecisionProcess
from tests.support.classification_data import X, Y


def test_policy_skips_zero_score_node_and_stops_early():
    dataset = BinnedDataset.from_arrays(X, Y[:, None] == 0)
    first, last = boosting.boost_stumps(dataset, 40).blocks([3, 40])
    zero_stumps = Stumps(last.columns, last.thresholds, 0 * last.votes, 0 * last.offsets, last.bias)
    nodes = [Node(first), Node(zero_stumps), Node(last)]
    process = DecisionProcess(nodes, X, lambda sums: (sums > 0).ravel() != (Y == 0))
    rows_by_node = process.build_graph(process.solve_for_price(price=1e-3)).walk(X).rows_by_node
    assert len(rows_by_node.get(1, ())) < 0.01 * len(X)
    assert 0.1 * len(X) < len(rows_by_node[2]) < 0.9 * len(X)
