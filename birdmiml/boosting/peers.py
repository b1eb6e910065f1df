"""Peer-to-peer boosting: stations exchange stumps and weight sums, but not their data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from birdmiml.boosting.adaboost import BinnedDataset, Booster, compute_half_log_odds
from birdmiml.boosting.base import GraphClassifier
from birdmiml.boosting.engine import Graph, Node
from birdmiml.boosting.stumps import Stumps


class Station:
    """One peer, whose rows, bins and sample weights are private.

    Args:
        features: (rows, features).
        targets: (rows, scores) booleans or probabilities.
    """

    def __init__(self, features: np.ndarray, targets: np.ndarray) -> None:
        features = np.ascontiguousarray(features, np.float32)
        self._booster = Booster(BinnedDataset.from_arrays(features, targets))
        # The shared model has no bias, so undo the local one.
        self.receive(Stumps.constant(-self._booster.bias))

    def propose(self) -> Stumps:
        """Return the best stump for the local data."""
        return self._booster.find_best_stump(self._booster.all_rows)[1]

    def weigh(self, stump: Stumps) -> np.ndarray:
        """Return the (2, 2 * scores) sums of the sample weights below and above the cut."""
        above_mask = stump.cuts(self._booster.dataset.features, self._booster.all_rows)[:, 0]
        return np.stack([~above_mask, above_mask]) @ self._booster.weights

    def receive(self, stump: Stumps) -> None:
        """Update the sample weights for the addition of `stump` to the shared model."""
        self._booster.update_weights(stump, self._booster.all_rows)


def pass_around(stations: Sequence[Station], n_laps: int) -> Stumps:
    """Fit `n_laps * len(stations)` stumps, whose cuts the stations propose in round-robin order.

    Votes are computed from the weight sums of all stations. Votes from the proposer alone would
    erase what the model has learned about classes that the proposer lacks.
    """
    stumps = []
    for proposer in [*stations] * n_laps:
        proposal = proposer.propose()
        sums = np.sum([station.weigh(proposal) for station in stations], axis=0)
        below, above = (compute_half_log_odds(side_sums)[None] for side_sums in sums)
        stumps.append(replace(proposal, votes=(above - below) / 2, offsets=(above + below) / 2))
        for station in stations:
            station.receive(stumps[-1])
    return Stumps.concatenate(stumps)


class PeerBoost(GraphClassifier):
    """Runs `pass_around` on one table, whose rows are assigned to stations round-robin.

    Args:
        n_stations: The number of stations.
        n_laps: The number of stumps that each station proposes.
    """

    n_stations: int = 4
    n_laps: int = 75

    def _fit_graph(self, dataset: BinnedDataset) -> Graph:
        shards = (slice(start, None, self.n_stations) for start in range(self.n_stations))
        stations = [Station(dataset.features[rows], dataset.targets[rows]) for rows in shards]
        return Graph((Node(pass_around(stations, self.n_laps)),))
