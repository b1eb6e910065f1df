"""Substitute sites for recordings whose site is not known: clusters of similar recordings."""

from dataclasses import replace

import numpy as np

from birdmiml.audio.analysis import N_FEATURES
from birdmiml.domain.training_set import TrainingSet

_RECORDINGS_PER_CLUSTER, _MAX_CLUSTERS = 10, 128


def assign_missing_sites(training_set: TrainingSet, seed: int) -> TrainingSet:
    """Return `training_set` with a cluster as the site of each recording that has none.

    If all recordings have the same site, all are clustered. Holding out a cluster then shows how
    the scores behave for other individuals and conditions.
    """
    from scipy.cluster.vq import kmeans, vq  # Slow to import, and only training needs it.

    recordings = training_set.recordings
    has_one_site = len({recording.site for recording in recordings.values()}) == 1
    files = [file for file, recording in recordings.items() if has_one_site or not recording.site]
    if not files:
        return training_set
    tables = [recordings[file].syllables.features[:, :N_FEATURES] for file in files]
    means = np.array([table.sum(axis=0) / max(len(table), 1) for table in tables])
    means = (means - means.mean(axis=0)) / (means.std(axis=0) + 1e-6)
    n_clusters = min(max(len(files) // _RECORDINGS_PER_CLUSTER, 1), _MAX_CLUSTERS)
    centres, _ = kmeans(means, n_clusters, iter=1, seed=np.random.default_rng(seed))
    clustered = {
        file: replace(recordings[file], site=f"/{cluster}")
        for file, cluster in zip(files, vq(means, centres)[0], strict=True)
    }
    return replace(training_set, recordings=recordings | clustered)
