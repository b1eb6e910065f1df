import numpy as np
import pytest

from birdmiml.decision.fusion import (
    PRIOR_WEIGHTS,
    compute_rival_certainties,
    fit_fusion_weights,
    join_scores,
    stack_components,
)
from birdmiml.decision.fusion_sites import estimate_prior_log_odds, fit_site_detector
from birdmiml.miml.bags import Bags


def test_weights_favour_the_informative_component():
    rng = np.random.default_rng(0)
    targets = np.eye(4, dtype=np.float32)[rng.integers(4, size=600)]
    informative, noise = targets * rng.random((600, 1)) ** 2, rng.dirichlet(np.ones(4), 600)
    logits = rng.normal(-4, 1, (600, 3))
    known_site, new_site = (
        fit_fusion_weights(components, targets, np.ones(3, bool), training_weight=1).matched
        for components in (
            stack_components(logits, noise[:, :3], informative),
            stack_components(logits + 3 * targets[:, :3], noise[:, :3], noise),
        )
    )
    assert known_site[2] > 2 and known_site[0] < 0.3
    assert new_site[2] < known_site[2] / 4 and new_site[0] > 1


def test_species_without_label_keeps_its_local_score_under_prior_weights():
    components = stack_components(np.array([[5, -4]]), np.array([[0.1, 0.7]]), np.zeros((1, 3)))
    scores = PRIOR_WEIGHTS.combine_components(components, np.array([True, False]))
    assert scores[0] == pytest.approx([0.3, 0.7, 0], abs=0.01)


def test_confident_other_species_overrides_only_species_that_the_network_has():
    listed_scores = np.array([[0.98, 0], [0, 0.98], [0, 0.5]])
    other_scores = np.full((3, 1), 0.95)
    scores = join_scores(listed_scores, other_scores, other_scores, np.array([True, False]))
    assert scores.argmax(axis=1).tolist() == [2, 1, 2]
    assert (scores.sum(axis=1) <= 1).all()


@pytest.mark.parametrize(("first_site", "is_familiar"), [(0, True), (8, False)])
def test_site_detector_recognises_a_survey_of_training_sites(first_site, is_familiar):
    rng = np.random.default_rng(0)
    backgrounds, sites = rng.normal(size=(16, 256)), np.repeat(np.arange(8), 16)

    def sample_windows(site_indices):
        embeddings = backgrounds[site_indices] + 3 * rng.normal(size=(len(site_indices), 256))
        return Bags(embeddings.astype(np.float32), np.arange(len(site_indices) + 1))

    detector = fit_site_detector(sample_windows(sites), np.arange(len(sites)) % 8, sites)
    bags = sample_windows(sites + first_site)
    log_odds = estimate_prior_log_odds(detector.compute_familiarity(bags, 0))
    assert ((detector.compute_familiarity(bags, log_odds) > 0.5) == is_familiar).mean() > 0.9


def test_only_a_sure_unlisted_label_is_a_certain_rival():
    logits = np.float32([[0.9, 4.5], [4, 4.5], [-5, 0], [4.5, 0.9]])
    sure, *others = compute_rival_certainties(logits, np.array([0]))[:, 0]
    assert sure > 0.85
    assert max(others) < 0.05
