from birdmiml import boosting
from tests.support.classification_data import X_TEST, Y_TEST, X, Y


def test_dag_has_one_node_per_class_pair_and_fixed_path_length():
    dag = boosting.DecisionDAG(5).fit(X, Y)
    assert sum(len(node.stumps) > 0 for node in dag.graph_.nodes) == 6
    assert set(dag.walk(X_TEST).evaluations) == {3 * 5}
    assert dag.score(X_TEST, Y_TEST) > 0.7
