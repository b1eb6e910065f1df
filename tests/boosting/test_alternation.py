import numpy as np
import pytest

from birdmiml import boosting
from birdmiml.boosting import TERMINAL, BinnedDataset, Node
from birdmiml.boosting.alternation import boost_nodes
from birdmiml.boosting.controllers import BySign
from tests.support.classification_data import X, Y


def test_alternation_accepts_only_rounds_that_lower_objective():
    model = boosting.AlternatingControl(60, price=1e-3, max_rounds=20).fit(X, Y)
    assert len(model.objectives_) > 1 and np.all(np.diff(model.objectives_) < 0)
    assert model.stopped_by_ == "no_gain"
    objective = 1 - model.score(X, Y) + 1e-3 * model.walk(X).evaluations.mean()
    assert objective == pytest.approx(model.objectives_[-1])


def test_boost_nodes_fits_node_on_rows_that_reach_it():
    dataset = BinnedDataset.from_arrays(X, Y[:, None] == 0)
    stump = boosting.boost_stumps(dataset, 1)
    graph = boosting.Graph((Node(stump, BySign((TERMINAL, 1), float(stump.bias[0]))), Node(stump)))
    rows = graph.walk(X).rows_by_node[1]
    expected = boosting.boost_stumps(dataset[rows], 1, scores=stump.scores(X, rows))
    assert 0 < len(rows) < len(X)
    assert np.array_equal(boost_nodes(graph, dataset).nodes[1].stumps.votes, expected.votes)
