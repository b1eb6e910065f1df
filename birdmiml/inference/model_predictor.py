"""The predictor for a model's own species, for evaluating it."""

from birdmiml.inference.candidates import CandidateSpecies
from birdmiml.inference.network_predictor import NetworkPredictor
from birdmiml.inference.network_scorer import NetworkScorer
from birdmiml.inference.predictors import ModelPredictor, SyllablePredictor
from birdmiml.pretrained.registry import resolve_network_path
from birdmiml.storage.model_file import Model


def build_model_predictor(model: Model) -> SyllablePredictor:
    """Return the predictor of `annotate`, limited to `model.species` and without self-training.

    Raises:
        UserError: if the model's network is not where it was last used.
    """
    if not model.fusion:
        return ModelPredictor(model)
    network_path = resolve_network_path(model.config.embedder, model.config.embedder_digest, None)
    assert network_path
    candidates = CandidateSpecies.from_model(model.species, model.fusion)
    return NetworkPredictor(
        NetworkScorer(network_path, candidates, model), model, model.prediction_id
    )
