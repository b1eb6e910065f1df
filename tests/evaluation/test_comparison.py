import numpy as np
import pytest
from sklearn.metrics import f1_score

from birdmiml.domain.presence import PresenceState
from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.evaluation.comparison import BETTER, UNCLEAR, WORSE, compare_outcomes
from birdmiml.evaluation.outcomes import Outcomes


def compare_predictions(listed, old, new, **list_options):
    species_lists = [
        SpeciesList((Span(f"{index}.wav"),), frozenset(["Wren"] * int(is_listed)), **list_options)
        for index, is_listed in enumerate(listed)
    ]
    old_outcomes, new_outcomes = (
        Outcomes(
            {item: {"Wren": int(state)} for item, state in zip(species_lists, states, strict=True)}
        )
        for states in (old, new)
    )
    return compare_outcomes(old_outcomes, new_outcomes, ["Wren"])


def test_intervals_cover_the_true_change_and_detect_it():
    rng, covered, verdicts = np.random.default_rng(0), [], []

    def draw_cases(count):
        listed, difficulty = rng.random(count) < 0.3, rng.random(count)
        return listed, *(listed ^ (difficulty + rng.normal(0, 0.1, count) < q) for q in (0.3, 0.1))

    listed, old, new = draw_cases(200_000)
    true_change = f1_score(listed, new) - f1_score(listed, old)
    for _ in range(100):
        listed, old, new = draw_cases(80)
        (change,) = compare_predictions(listed, old, new).species
        covered.append(change.low <= true_change <= change.high)
        verdicts.append(change.verdict)
    assert change.new_f1 == pytest.approx(f1_score(listed, new))
    assert np.mean(covered) >= 0.9
    assert verdicts.count(BETTER) > 80
    assert compare_predictions(listed, new, old).overall.verdict == WORSE


def test_few_lists_give_a_wide_interval_and_no_verdict():
    (change,) = compare_predictions([1, 1, 0], [0, 0, 0], [1, 1, 0]).species
    assert (change.change, change.verdict) == (1, UNCLEAR)
    assert change.high - change.low > 0.8


def test_partial_lists_do_not_reward_predicting_everything():
    comparison = compare_predictions([1, 0] * 20, [0] * 40, [1] * 40, complete=False)
    assert (comparison.overall.change, comparison.overall.verdict) == (None, UNCLEAR)


def test_uncertain_entries_and_undetectable_species_are_not_cases():
    uncertain = compare_predictions([0] * 9, [0] * 9, [1] * 9, uncertain=(("Wren", 0.5),))
    assert uncertain.overall.new_f1 is None
    (change,) = compare_predictions([1, 1], [1, PresenceState.NOT_KNOWN], [1, 0]).species
    assert (change.n_lists, change.change) == (1, 0)
