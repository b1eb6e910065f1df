import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.tables import cross_validate, load_table
from birdmiml.miml import MIMLECC


def make_estimator(**overrides):
    return MIMLECC(3, 4, 20, random_state=0, n_jobs=1).set_params(**overrides)


def compute_accuracy(predicted, labels):
    return np.mean(np.concatenate(predicted) == np.concatenate(labels))


@pytest.fixture(scope="module")
def fitted_model(make_gaussian_bags):
    return make_estimator().fit(*make_gaussian_bags(noise_std=0.4)[:2])


@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"n_chains": 1, "chained": False},
        {"n_chains": 1, "estimator": RandomForestClassifier(10)},
        {"n_chains": 1, "estimator": make_pipeline(StandardScaler(), LogisticRegression())},
        {"n_chains": 1, "estimator": LinearSVC(), "chained": False},
    ],
)
def test_fit_learns_instance_labels_from_label_sets(make_gaussian_bags, overrides):
    model = make_estimator(**overrides).fit(*make_gaussian_bags()[:2])
    bags, label_sets, labels = make_gaussian_bags(seed=1)
    assert compute_accuracy(model.predict(bags), labels) > 0.9
    assert compute_accuracy(model.predict(bags, label_sets), labels) > 0.95
    assert np.mean(np.equal(model.predict_label_sets(bags), label_sets)) > 0.8


def test_chaining_separates_classes_with_identical_features():
    rng = np.random.default_rng(0)
    class_means = {"grass": 0, "cow": 1, "water": 2, "boat": 1}
    labels = [["grass", "cow"], ["water", "boat"]] * 40
    bags = [rng.normal([[class_means[name]] for name in bag], 0.1) for bag in labels]

    def compute_test_accuracy(**overrides):
        model = make_estimator(n_chains=20, **overrides).fit(bags[:40], labels[:40])
        return np.mean((np.array(model.predict(bags[40:])) == labels[40:])[:, 1])

    assert compute_test_accuracy() > compute_test_accuracy(chained=False) + 0.2


def test_fit_is_reproducible_across_job_counts_and_pickling(make_gaussian_bags, fitted_model):
    bags, label_sets, _ = make_gaussian_bags(noise_std=0.4)
    expected = np.vstack(fitted_model.predict_proba(bags))
    for overrides, is_equal in ({"n_jobs": 2}, True), ({"random_state": 1}, False):
        other_model = clone(fitted_model).set_params(**overrides).fit(bags, label_sets)
        assert (np.vstack(other_model.predict_proba(bags)) == expected).all() == is_equal
    assert (
        np.vstack(pickle.loads(pickle.dumps(fitted_model)).predict_proba(bags)) == expected
    ).all()


def test_predict_proba_is_independent_of_other_bags_and_instance_order(
    make_gaussian_bags, fitted_model
):
    bags, _, _ = make_gaussian_bags(seed=1, noise_std=0.6)
    for bag, batch_probabilities in zip(bags, fitted_model.predict_proba(bags), strict=True):
        assert (fitted_model.predict_proba([bag[::-1]])[0][::-1] == batch_probabilities).all()


def test_transductive_prediction_is_restricted_to_label_set(fitted_model):
    bag = np.eye(4)[:2]
    single, empty, unseen = fitted_model.predict([bag] * 3, [{3}, set(), {"other"}])
    assert (single.tolist(), empty.tolist(), unseen.tolist()) == ([3, 3], [None] * 2, [None] * 2)
    probabilities = fitted_model.predict_proba([bag], [{0, 1}])[0]
    assert probabilities[:, :2].sum(axis=1) == pytest.approx([1, 1])
    assert not probabilities[:, 2:].any()


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_estimator_accepts_empty_bags_and_label_sets(estimator):
    bags, label_sets = [[], [[0.0]], [[1.0]], np.empty((0, 1))], [{"b"}, set(), {"a"}, set()]
    model = make_estimator(estimator=estimator).fit(bags, label_sets)
    assert [bag.shape for bag in model.predict_proba(bags)] == [(0, 2), (1, 2), (1, 2), (0, 2)]
    assert model.predict_label_sets([[]]) == [set()]
    assert model.predict([[[1.0]]])[0].tolist() == ["a"]
    assert model.predict([]) == []


def test_fit_supports_more_than_64_classes():
    rng = np.random.default_rng(0)
    centres, labels = rng.normal(size=(130, 12)), np.arange(780) % 130
    model = make_estimator(n_updates=2).fit(
        rng.normal(centres[labels], 0.05)[:, None], labels[:, None]
    )
    assert compute_accuracy(model.predict(centres[:, None]), [np.arange(130)]) > 0.95


def test_fit_accepts_non_consecutive_groups(make_gaussian_bags):
    bags, label_sets, labels = make_gaussian_bags(n_bags=200, n_classes=6)
    group_label_sets = [label_sets[bag % 100] | label_sets[100 + bag % 100] for bag in range(200)]
    model = make_estimator().fit(bags, group_label_sets, groups=np.arange(200) % 100)
    assert compute_accuracy(model.predict(bags), labels) > 0.9


def test_fit_does_not_treat_not_known_labels_as_absent(make_gaussian_bags):
    bags, label_sets, _ = make_gaussian_bags(n_bags=200)
    not_known = [{0} if bag % 8 and 0 in labels else set() for bag, labels in enumerate(label_sets)]
    partial_label_sets = [
        labels - unknown_labels
        for labels, unknown_labels in zip(label_sets, not_known, strict=True)
    ]
    assert make_estimator().fit(bags, partial_label_sets).predict_label_sets([np.eye(4)[:1]]) == [
        set()
    ]
    assert make_estimator().fit(bags, partial_label_sets, not_known=not_known).predict_label_sets(
        [np.eye(4)[:1]]
    ) == [{0}]


def test_instance_labels_separate_co_occurring_classes():
    bags, label_sets = [[[0.0], [1.0]]] * 10, [{"low", "high"}] * 10
    model = make_estimator().fit(
        bags, label_sets, instance_labels=[["low", "high"]] * 3 + [None] * 7
    )
    assert model.predict(bags)[-1].tolist() == ["low", "high"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"bags": [[[1.0]], [1.0]]}, r"bags\[1\] must have shape \(instances, features\)"),
        ({"bags": [[[1.0]], [[1.0, 2.0]]]}, r"bags\[1\] has 2 features, expected 1"),
        ({"bags": [[[1.0]], [[np.nan]]]}, r"bags\[1\] contains NaN"),
        ({"bags": [[], []]}, "at least one instance"),
        ({"label_sets": [{"a"}]}, "each of 2 bags, got 1"),
        ({"label_sets": ["wren", "tit"]}, "must be a set of labels, got 'wren'"),
        ({"label_sets": [set(), set()]}, "at least one label"),
        ({"label_sets": [{1}, {"a"}]}, "one sortable type"),
        ({"groups": [7, 7]}, "groups puts bags 0 and 1 in one group"),
        ({"times": [[0.0], [0.0, 1.0]]}, r"times\[1\] has 2 entries for 1 instances"),
    ],
)
def test_fit_rejects_invalid_input(overrides, message):
    with pytest.raises(ValueError, match=message):
        make_estimator().fit(
            **{"bags": [[[0.0]], [[1.0]]], "label_sets": [{"a"}, {"b"}]} | overrides
        )


@pytest.mark.parametrize(
    ("overrides", "error_type", "message"),
    [
        ({"n_chains": 0}, ValueError, "n_chains == 0, must be >= 1"),
        ({"n_trees": 2.5}, TypeError, "n_trees must be an instance of int"),
        ({"estimator": LinearRegression()}, ValueError, "estimator must be"),
    ],
)
def test_fit_rejects_invalid_parameters(overrides, error_type, message):
    with pytest.raises(error_type, match=message):
        make_estimator(**overrides).fit([[[0.0]]], [{"a"}])


def test_predict_rejects_unfitted_model_and_wrong_feature_count(fitted_model):
    with pytest.raises(NotFittedError):
        make_estimator().predict([[[0.0]]])
    with pytest.raises(ValueError, match="1 features, expected 4"):
        fitted_model.predict([[[0.0]]])


@pytest.mark.usefixtures("real_data_directory")
def test_birdsong_accuracy_is_close_to_published_value():
    accuracy = cross_validate(MIMLECC(6, 6, 25), load_table("Birdsong"))
    assert accuracy.inductive > 0.666 - 0.03
    assert accuracy.transductive > 0.779 - 0.03
