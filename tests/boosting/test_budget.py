from zipfile import ZipFile

import numpy as np
import pytest

from birdmiml.boosting.budget import fit_boosted_chains
from birdmiml.miml.bags import Bags, Supervision
from birdmiml.storage.codec import decode_record, encode_record


def make_bags(seed, n_classes):
    """Return bags of 0 to 4 instances, supervision and labels; `n_classes` is background."""
    rng = np.random.default_rng(seed)
    labels = [rng.integers(n_classes + 1, size=rng.integers(5)) for _ in range(150)]
    bags = Bags.from_arrays([rng.normal(size=(len(bag), 6)) + 5 * np.eye(6)[bag] for bag in labels])
    states = np.array([np.isin(range(n_classes), bag) for bag in labels])
    return bags, Supervision.from_bag_states(bags, states), np.concatenate(labels)


@pytest.mark.parametrize(("budget", "n_classes"), [(None, 4), (12, 4), (5, 1)])
def test_boosted_pool_learns_instance_labels_and_round_trips_through_codec(
    budget, n_classes, tmp_path
):
    model = fit_boosted_chains(*make_bags(0, n_classes)[:2], budget=budget, seed=0)
    with ZipFile(tmp_path / "model.zip", "w") as archive:
        encode_record(archive, "model", model)
        loaded_model = decode_record(archive, "model")
    bags, _, labels = make_bags(1, n_classes)
    probabilities = loaded_model.predict_probabilities(bags)
    assert np.array_equal(probabilities, model.predict_probabilities(bags))
    predicted = np.where(probabilities.max(1) > 0.5, probabilities.argmax(1), n_classes)
    assert np.mean(predicted == labels) > 0.85
    empty_bags = Bags.from_arrays([np.empty((0, 6))])
    assert loaded_model.predict_probabilities(empty_bags).shape == (0, n_classes)


@pytest.mark.parametrize("budget", [1, 2.5, 30, np.inf])
def test_mean_evaluations_stay_within_budget(budget):
    bags, supervision, _ = make_bags(0, 4)
    model = fit_boosted_chains(bags, supervision, budget=budget, seed=0)
    assert 1 <= model.graph.walk(bags.features).evaluations.mean() <= budget


def test_fit_boosted_chains_is_independent_of_job_count():
    bags, supervision, _ = make_bags(0, 2)
    serial_model, parallel_model = (
        fit_boosted_chains(bags, supervision, seed=3, n_jobs=n_jobs) for n_jobs in (1, 2)
    )
    assert np.array_equal(
        serial_model.predict_probabilities(bags), parallel_model.predict_probabilities(bags)
    )


def test_fit_boosted_chains_rejects_budget_below_one():
    with pytest.raises(ValueError, match="at least 1"):
        fit_boosted_chains(*make_bags(0, 2)[:2], budget=0.5, seed=0)
