from dataclasses import dataclass, replace

import numpy as np
import pytest

from birdmiml.miml import chains as chains_module
from birdmiml.miml.bags import ABSENT, BACKGROUND, NOT_KNOWN, PRESENT, UNSET, Bags, Supervision
from birdmiml.miml.chains import Chain, ChainEnsemble, fit_chains
from birdmiml.miml.forest import ForestLearner


class RecordingLearner:
    """Records its training sets, and scores each instance by its only feature."""

    binned = False

    def __init__(self):
        self.updates = []

    def fit(self, datasets, rng):
        self.updates.append([(rows.tolist(), targets.tolist()) for rows, targets in datasets])
        return self

    def scores(self, position, instances):
        return instances.table[:, 0] / np.float32(100)


def make_bags(*values):
    return Bags.from_arrays([np.reshape(bag, (-1, 1)) for bag in values])


def record_datasets(bags, states, chained=True, **fields):
    """Return the class order and the datasets of the first and of the second update."""
    supervision = replace(
        Supervision.from_bag_states(bags, np.array(states)),
        **{name: np.array(value) for name, value in fields.items()},
    )
    learner = RecordingLearner()
    ensemble = fit_chains(
        bags, supervision, learner=learner, n_chains=1, n_updates=2, seed=0, chained=chained
    )
    return ensemble.chains[0].order, *learner.updates


def test_supports_are_bag_means_then_highest_scoring_instances():
    _, first_datasets, second_datasets = record_datasets(
        make_bags([1, 3], [], [8, 4]), [[1], [1], [0]]
    )
    assert first_datasets == [([[2], [6]], [True, False])]
    assert second_datasets == [([[3], [8]], [True, False])]


def test_link_dataset_includes_earlier_labels_only_if_chained():
    bags, states = make_bags([5], [6]), np.array([[1, 0, 1], [0, 1, 1]])
    order, _, second_datasets = record_datasets(bags, states)
    for position, (rows, targets) in enumerate(second_datasets):
        assert rows == np.hstack([[[5], [6]], states[:, order[:position]]]).tolist()
        assert targets == states[:, order[position]].tolist()
    assert [rows for rows, _ in record_datasets(bags, states, chained=False)[2]] == [[[5], [6]]] * 3


def test_group_has_one_positive_support_or_one_negative_per_bag():
    bags = make_bags([], [1, 2], [9], [4], [5], [7])
    _, first_datasets, second_datasets = record_datasets(
        bags, [[PRESENT], [ABSENT]], bag_groups=[0, 0, 0, 0, 1, 1]
    )
    assert first_datasets == [([[4], [6]], [True, False])]
    assert second_datasets == [([[9], [5], [7]], [True, False, False])]


def test_not_known_label_adds_no_training_row():
    _, first_datasets, second_datasets = record_datasets(
        make_bags([1], [2], [3]), [[PRESENT], [NOT_KNOWN], [ABSENT]]
    )
    assert first_datasets == second_datasets == [([[1], [3]], [True, False])]


def test_labelled_instances_add_rows_and_restrict_supports():
    _, _, second_datasets = record_datasets(
        make_bags([1, 8, 9], [5]),
        [[PRESENT], [ABSENT]],
        instance_labels=[UNSET, UNSET, BACKGROUND, 0],
        excluded_labels=[UNSET, 0, UNSET, UNSET],
    )
    assert second_datasets == [([[1], [5], [8], [9], [5]], [True, True, False, False, True])]


class FirstLabelLinks:
    def scores(self, position, instances):
        values = instances.label_bits(1)[:, 0] if position else instances.table[:, 0]
        return values.astype(np.float32)


def test_predict_probabilities_samples_unknown_states_and_uses_known_ones():
    ensemble = ChainEnsemble(
        tuple(Chain(np.arange(2), FirstLabelLinks(), 99 * seed) for seed in range(500)), None
    )
    bags = make_bags([0.1, 0.3], [0], [1])
    assert ensemble.predict_probabilities(bags)[:, 1] == pytest.approx([0.3, 0.3, 0, 1], abs=0.05)
    states = np.array([[PRESENT, ABSENT], [NOT_KNOWN, ABSENT], [ABSENT, ABSENT]])
    assert ensemble.predict_probabilities(bags, states)[:, 1].tolist() == [1, 1, 0, 0]


@pytest.fixture(scope="module")
def forest_problem(make_gaussian_bags):
    tables, label_sets, _ = make_gaussian_bags(noise_std=0.6)
    bags = Bags.from_arrays(tables)
    states = np.array([[label in labels for label in range(4)] for labels in label_sets])

    def fit_ensemble():
        supervision = Supervision.from_bag_states(bags, states)
        learner = ForestLearner(9)
        return fit_chains(bags, supervision, learner=learner, n_chains=3, n_updates=3, seed=0)

    return bags, fit_ensemble


def test_compiled_chain_matches_interpreted_chain(forest_problem):
    @dataclass
    class LinksProxy:
        scores: object

    bags, fit_ensemble = forest_problem
    ensemble = fit_ensemble()
    proxied_chains = tuple(
        replace(chain, links=LinksProxy(chain.links.scores)) for chain in ensemble.chains
    )
    actual = replace(ensemble, chains=proxied_chains).predict_probabilities(bags)
    assert (actual == ensemble.predict_probabilities(bags)).all()


def test_predictions_are_independent_of_batch_size(forest_problem, monkeypatch):
    bags, fit_ensemble = forest_problem
    expected = fit_ensemble().predict_probabilities(bags)
    monkeypatch.setattr(chains_module, "BATCH_INSTANCES", 5)
    assert (fit_ensemble().predict_probabilities(bags) == expected).all()
