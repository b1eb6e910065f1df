import numpy as np
import pytest
from sklearn.base import clone

from birdmiml.miml import RefinedECC

CENTRES = dict(zip("abcd", 4 * np.eye(4), strict=True))


def make_bags(seed, n_bags=60, bag_size=4, noise_std=1.0, n_labels=2):
    rng = np.random.default_rng(seed)
    classes_by_bag = [rng.choice(list(CENTRES), n_labels, replace=False) for _ in range(n_bags)]
    labels = [np.resize(bag_classes, bag_size) for bag_classes in classes_by_bag]
    bags = [
        np.array([CENTRES[label] for label in bag_labels]) + rng.normal(0, noise_std, (bag_size, 4))
        for bag_labels in labels
    ]
    return bags, [set(bag_labels) for bag_labels in labels], labels


def compute_accuracy(predicted, labels):
    return np.mean(np.concatenate(predicted) == np.concatenate(labels))


def test_fit_learns_instance_labels_from_label_sets():
    bags, label_sets, labels = make_bags(0)
    model = RefinedECC(random_state=0).fit(bags, label_sets)
    test_bags, test_label_sets, test_labels = make_bags(1)
    assert compute_accuracy(model.predict(bags, label_sets), labels) > 0.97
    assert compute_accuracy(model.predict(test_bags), test_labels) > 0.95
    assert np.mean(np.equal(model.predict_label_sets(test_bags), test_label_sets)) > 0.8


def test_bag_context_improves_accuracy_on_repeated_instances():
    model = RefinedECC(random_state=0).fit(
        *make_bags(0, bag_size=12, noise_std=2.5, n_labels=1)[:2]
    )
    bags, _, labels = make_bags(1, bag_size=12, noise_std=2.5, n_labels=1)
    singleton_predictions = model.predict([row[None] for bag in bags for row in bag])
    assert (
        compute_accuracy(model.predict(bags), labels)
        > compute_accuracy(singleton_predictions, labels) + 0.1
    )


def test_predictions_are_independent_of_job_count_and_other_bags():
    bags, label_sets, _ = make_bags(0)
    model = RefinedECC(random_state=3, n_jobs=1).fit(bags, label_sets)
    parallel_model = clone(model).set_params(n_jobs=2).fit(bags, label_sets)
    assert np.array_equal(model.predict_proba(bags), parallel_model.predict_proba(bags))
    assert model.predict_proba(bags[7:8])[0] == pytest.approx(
        model.predict_proba(bags)[7], abs=1e-4
    )


def test_bags_with_empty_label_sets_train_background_class():
    bags, label_sets, _ = make_bags(0)
    background_bags = list(np.random.default_rng(0).normal(-4, 1, (15, 4, 4)))
    model = RefinedECC(random_state=0).fit(
        [*bags, *background_bags[:10], []], [*label_sets, *[set()] * 11]
    )
    assert model.predict_label_sets([*background_bags[10:], []]) == [set()] * 6


def test_fit_accepts_group_label_missing_from_some_bags():
    bags, label_sets, labels = make_bags(0, n_bags=120, n_labels=1)
    groups = np.arange(len(bags)) // 2
    group_label_sets = [label_sets[2 * group] | label_sets[2 * group + 1] for group in groups]
    model = RefinedECC(random_state=0).fit(bags, group_label_sets, groups=groups)
    assert compute_accuracy(model.predict(bags), labels) > 0.95


def test_instance_labels_separate_co_occurring_classes():
    bags, _, labels = make_bags(0, n_labels=4)
    instance_labels = [
        list(bag_labels) if index < 5 else None for index, bag_labels in enumerate(labels)
    ]
    model = RefinedECC(random_state=0).fit(
        bags, [set(CENTRES)] * len(bags), instance_labels=instance_labels
    )
    assert compute_accuracy(model.predict(bags), labels) > 0.9


@pytest.mark.parametrize(
    ("bags", "label_sets"),
    [
        ([[[1.0]]], [{"a"}]),
        ([[[1.0, 2.0]], [[1.0, 2.0]], []], [{"a"}, {"b"}, {"c"}]),
        ([[[1e30, 0]], [[-1e30, 1e-30]]], [{"a"}, {"b"}]),
    ],
)
def test_degenerate_tables_give_normalised_probabilities(bags, label_sets):
    model = RefinedECC(random_state=0).fit(bags, label_sets)
    assert np.concatenate(model.predict_proba(bags)).sum(axis=1) == pytest.approx(1)
    assert model.predict(bags, label_sets)[0].tolist() == ["a"]


def test_fit_supports_100_classes():
    rng = np.random.default_rng(0)
    centres, labels = rng.normal(0, 3, (100, 12)), rng.integers(100, size=(400, 2))
    bags = list(centres[labels] + rng.normal(size=(400, 2, 12)))
    model = RefinedECC(n_chains=1, random_state=0).fit(
        bags, [set(bag_labels) for bag_labels in labels.tolist()]
    )
    assert compute_accuracy(model.predict(bags), labels) > 0.9
