"""A trained classifier: syllable features in, calibrated species scores out."""

from dataclasses import dataclass, field

import numpy as np

from birdmiml.audio.syllables import Syllables
from birdmiml.decision.calibration import Calibration, SiteStatus, compute_signals
from birdmiml.decision.decision_model import DecisionModel
from birdmiml.miml.bags import Bags, InstanceScores, Predictor
from birdmiml.miml.pooled_ridge import PooledRidge
from birdmiml.model.fold_index import NO_FOLD, FoldIndex


@dataclass(frozen=True)
class SpeciesClassifier:
    """A fitted learner and the decision rules for its scores.

    Attributes:
        predictor: the learner, which gives raw scores for bags of syllables.
        n_features: the number of leading feature columns that `predictor` takes.
        calibration: the map from raw scores to probabilities.
        decision_model: the rules for labels and presence.
        changed_fraction: the supervision added since `calibration` was fitted, relative to all.
        fold_index: identifies the training audio of which only a sample of syllables is stored.
        fold_classifiers: score that audio, each without the supervision of its fold.
    """

    predictor: PooledRidge | Predictor
    n_features: int
    calibration: Calibration
    decision_model: DecisionModel
    changed_fraction: float = 0.0
    fold_index: FoldIndex | None = None
    fold_classifiers: dict[int, "SpeciesClassifier"] = field(default_factory=dict)

    @property
    def species(self) -> tuple[str, ...]:
        """The species of each score column."""
        return self.decision_model.species

    def predict_scores(self, syllables: Syllables) -> np.ndarray:
        """Return (syllables, species) probabilities from the audio alone, one bag per window."""
        return self.score_syllables(syllables)[0]

    def score_syllables(
        self, syllables: Syllables, site: str = ""
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the result of `predict_scores`, and each syllable's familiarity in [0, 1].

        `site` is the name of the recording's site, which selects the calibration.
        """
        if not len(syllables):
            return np.empty((0, len(self.species)), np.float32), np.empty(0, np.float32)
        site_status = self.calibration.get_site_status(site)
        if self.fold_index is None:
            return self._score_windows(syllables, site_status)
        folds, windows = self.find_folds(syllables), syllables.window_indices
        scores = np.empty((len(syllables), len(self.species)), np.float32)
        familiarity = np.empty(len(syllables), np.float32)
        for fold in np.unique(folds):
            row_mask = folds == fold
            window_mask = np.isin(windows, windows[row_mask])
            classifier = self.fold_classifiers.get(fold, self)
            status = site_status if fold == NO_FOLD else SiteStatus.KNOWN
            outputs = classifier._score_windows(syllables[window_mask], status)
            scores[row_mask], familiarity[row_mask] = (x[row_mask[window_mask]] for x in outputs)
        familiarity[folds != NO_FOLD] = 1
        return scores, familiarity

    def find_folds(self, syllables: Syllables) -> np.ndarray:
        """Return the result of `FoldIndex.find_folds`; all `NO_FOLD` if there is no index."""
        if self.fold_index is None:
            return np.full(len(syllables), NO_FOLD)
        return self.fold_index.find_folds(syllables)

    def _score_windows(
        self, syllables: Syllables, status: SiteStatus
    ) -> tuple[np.ndarray, np.ndarray]:
        bags = build_bags(syllables, np.diff(syllables.window_indices) > 0, self.n_features)
        if isinstance(self.predictor, PooledRidge):
            raw_scores = self.predictor.score_instances(bags)
        else:
            probabilities = self.predictor.predict_probabilities(bags)
            raw_scores = InstanceScores.from_probabilities(probabilities)
        calibration = self.calibration
        signals = compute_signals(raw_scores, bags, calibration.site_counts)
        scores = calibration.calibrate_scores(signals, status)
        return scores, calibration.compute_familiarity(signals)


def build_bags(syllables: Syllables, boundaries: np.ndarray, n_features: int) -> Bags:
    """Group consecutive syllables into bags, keeping the first `n_features` feature columns.

    `boundaries[i]` is true if syllable `i + 1` starts a new bag.
    """
    offsets = np.concatenate([[0], np.flatnonzero(boundaries) + 1, [len(syllables)]])
    features = np.ascontiguousarray(syllables.features[:, :n_features], np.float32)
    return Bags(features, offsets, (syllables.start_s + syllables.end_s) / 2)
