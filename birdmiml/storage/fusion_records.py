"""The stored names of the records that combine a model with a pretrained network."""

from birdmiml.decision.fusion import FusionWeights
from birdmiml.decision.fusion_sites import SiteDetector
from birdmiml.model.adaptation import SurveyAdapter
from birdmiml.model.fusion_model import FusionModel
from birdmiml.model.probe import Probe, SyllableEncoder

# The tag, the type and the fields, whose stored and Python names are the same.
FUSION_RECORDS = (
    (
        "fusion.Model",
        FusionModel,
        "label_indices ignored_labels training_weight probe known_site_weights new_site_weights "
        "site_detector",
    ),
    ("fusion.Weights", FusionWeights, "matched unmatched"),
    ("fusion.SiteDetector", SiteDetector, "directions slope intercept"),
    ("fusion.Probe", Probe, "encoder ridge held_out_scores fold_ridges"),
    ("fusion.Encoder", SyllableEncoder, "feature_embedding network_embedding"),
    ("fusion.Adapter", SurveyAdapter, "species_indices probe syllable_index site_log_odds"),
)
