import numpy as np
import pytest

from birdmiml.explanation.fitting import explain_species


def test_explain_species_measures_agreement_on_held_out_recordings(measures, make_dataset):
    recording_indices = np.arange(len(measures)) // 100
    target_mask = np.isin(recording_indices, [3, 7])
    # A different measure identifies each recording, so neither generalises to the other.
    measures[recording_indices == 3, 0] += 2000
    measures[recording_indices == 7, 8] += 2000
    explanation = explain_species("Wren", make_dataset(target_mask), recording_indices)
    assert explanation.key.matches(measures)[target_mask].mean() > 0.9
    assert explanation.agreement.recall < 0.1


def test_explain_species_in_one_recording_has_no_agreement(measures, make_dataset):
    recording_indices = np.arange(len(measures)) // 100
    measures[recording_indices == 3, 0] += 2000
    explanation = explain_species("Wren", make_dataset(recording_indices == 3), recording_indices)
    assert explanation.agreement is None and "Not validated" in explanation.lines()[-1]


@pytest.mark.parametrize("n_positives", [0, 2, 3000])
def test_explain_species_with_too_few_of_either_class_has_no_key(
    measures, make_dataset, n_positives
):
    rows = np.arange(len(measures))
    explanation = explain_species("Wren", make_dataset(rows < n_positives), rows // 100)
    assert explanation.key is None and "A key needs more" in explanation.lines()[0]
