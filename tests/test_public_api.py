"""Python names in the user documentation must stay importable, with their parameters."""

import inspect
from pkgutil import resolve_name

import pytest

TRAINING_OPTIONS = "checklist model embedder channel seed jobs cluster reading progress"
DOCUMENTED_PARAMETERS = {
    "birdmiml:train": f"field_dir from_model reviewed labels method budget {TRAINING_OPTIONS}",
    "birdmiml:annotate": f"field_dir out images {TRAINING_OPTIONS}",
    "birdmiml:export": "results_dir format named_only verified_only visit progress",
    "birdmiml:evaluate": "field_dir checklist",
    "birdmiml:explain": "model species",
    "birdmiml.survey.reading:ReadingOptions": "encoding aliases deployments date_order site_from",
    "birdmiml.survey.results:Results.recordings": "self",
    "birdmiml.survey.results:Results.syllables": "file",
    "birdmiml.miml:MIMLECC": "n_chains n_updates n_trees random_state",
    "birdmiml.miml:RefinedECC.fit": "bags label_sets groups not_known instance_labels times",
    "birdmiml.miml:RefinedECC.predict": "bags label_sets",
    "birdmiml.miml:RefinedECC.predict_proba": "bags",
    "birdmiml.miml:RefinedECC.predict_label_sets": "bags",
    "birdmiml.boosting:AdaBoostMH": "n_stumps prune",
    "birdmiml.boosting:SparseBoost": "n_stumps budget",
}
BOOSTING_NAMES = (
    "AlternatingControl AttentionalBoost AlternatingTree DecisionDAG DecisionList PeerBoost "
    "Cascade ProbabilisticTree MartingaleBoost MultiInstanceBoost pass_around Graph.walk Node "
    "OnDemand Station Stumps"
)
DOCUMENTED_CALLABLES = (
    "birdmiml:UserError",
    "birdmiml.cli.terminal:Terminal",
    "birdmiml.compiled:kernel",
    "birdmiml.boosting.engine:Visit",
    "birdmiml.miml.links:Learner.fit",
    "birdmiml.miml.links:Links.scores",
    "birdmiml.miml.links:Instances",
    *(f"birdmiml.boosting:{name}" for name in BOOSTING_NAMES.split()),
)


@pytest.mark.parametrize(("name", "parameters"), DOCUMENTED_PARAMETERS.items())
def test_documented_callable_keeps_its_parameters(name, parameters):
    assert set(parameters.split()) <= set(inspect.signature(resolve_name(name)).parameters)


@pytest.mark.parametrize("name", DOCUMENTED_CALLABLES)
def test_documented_name_is_callable(name):
    assert callable(resolve_name(name))
