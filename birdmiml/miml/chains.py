"""MIML-ECC: an ensemble of classifier chains over bags (Briggs, Fern and Raich, ICDM 2013)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from birdmiml.compiled import kernel, overload
from birdmiml.miml.bags import NOT_KNOWN, PRESENT, Bags, Supervision
from birdmiml.miml.binning import bin_features, compute_quantile_edges, subdivide_edges
from birdmiml.miml.counter_rng import draw_bernoulli
from birdmiml.miml.forest import ForestArrays, Forests, compute_vote_fractions
from birdmiml.miml.links import Instances, Learner, Links
from birdmiml.miml.supports import TrainingBags

# Large enough to fill the SIMD registers, and small enough to fit in the CPU cache.
BATCH_INSTANCES = 4096


@dataclass(frozen=True)
class Chain:
    """One binary classifier (link) per class, each conditioned on the labels before it.

    Attributes:
        order: (classes,) class index at each position of the chain.
        links: The fitted classifiers, indexed by position.
        seed: The base counter for sampling labels whose state is NOT_KNOWN.
    """

    order: np.ndarray
    links: Links
    seed: int

    def __post_init__(self) -> None:
        n_links = len(self.links.tree_offsets if isinstance(self.links, Forests) else self.order)
        if not np.array_equal(np.sort(self.order), np.arange(n_links)):
            raise ValueError(f"order must be a permutation of range({n_links}), got {self.order}")

    def predict_batch(
        self, instances: Instances, states: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the (classes, instances) scores and the (bags, classes) mask of present labels."""
        if states.shape != (shape := (len(instances.offsets) - 1, len(self.order))):
            raise ValueError(f"states must have shape {shape}, got {states.shape}")
        context = np.zeros((len(self.order), instances.context.shape[1]), np.uint64)
        arguments = self.order, Instances(*instances[:3], context), states, self.seed
        if isinstance(self.links, Forests):
            forests = ForestArrays(self.links.nodes, self.links.tree_offsets)
            return _run_chain_compiled(forests, *arguments)
        return _run_chain(self.links, *arguments)


@dataclass(frozen=True)
class ChainEnsemble:
    """A fitted ensemble. `edges` bins the features, or is None if the links take raw features."""

    chains: tuple[Chain, ...]
    edges: np.ndarray | None

    def predict_probabilities(self, bags: Bags, states: np.ndarray | None = None) -> np.ndarray:
        """Average the scores of the chains.

        Args:
            bags: The bags to score.
            states: (bags, classes) label states, used as the context of the links. Labels that
                are NOT_KNOWN, which is the default, are sampled.

        Returns:
            float32 (instances, classes). Every class is scored, even an ABSENT one, and rows need
            not sum to 1.
        """
        shape = len(bags), len(self.chains[0].order)
        states = np.full(shape, NOT_KNOWN) if states is None else states
        states = np.ascontiguousarray(states, np.int8)
        probabilities = np.empty((len(bags.features), shape[1]), np.float32)
        for batch, rows in bags.iter_batches(BATCH_INSTANCES):
            table = _encode_features(bags.features[rows], self.edges)
            instances = Instances.from_table(table, bags.offsets[batch.start : batch.stop + 1])
            total = sum(chain.predict_batch(instances, states[batch])[0] for chain in self.chains)
            probabilities[rows] = np.transpose(total / len(self.chains))
        return probabilities


def fit_chains(
    bags: Bags,
    supervision: Supervision,
    *,
    learner: Learner,
    n_chains: int,
    n_updates: int,
    seed: int,
    n_jobs: int | None = 1,
    chained: bool = True,
    on_update: Callable[[], object] = lambda: None,
) -> ChainEnsemble:
    """Fit an ensemble of classifier chains.

    Args:
        bags: The training bags.
        supervision: Their labels.
        learner: The base learner of every link.
        n_chains: The number of chains, each with its own random class order.
        n_updates: The iterations of fitting the links and selecting support instances.
        seed: Determines the model, for any `n_jobs`.
        n_jobs: The number of threads; each fits one chain at a time.
        chained: Whether a link receives the labels before its own. False gives the paper's SIM-RF.
        on_update: Called after each update of each chain, from the chain's thread.

    Returns:
        The fitted ensemble.
    """
    from joblib import Parallel, delayed  # Slow to import, and not needed for prediction.

    edges = None
    if learner.binned:
        edges = subdivide_edges(compute_quantile_edges(bags.features), bags.features)
    training_bags = TrainingBags(
        bags, supervision, lambda features: _encode_features(features, edges), BATCH_INSTANCES
    )

    def fit_chain(rng: np.random.Generator) -> Chain:
        order = rng.permutation(supervision.states.shape[1])
        supports = training_bags.get_initial_supports()
        for update in range(1, n_updates + 1):
            datasets = (
                training_bags.build_dataset(supports, label, order[: position if chained else 0])
                for position, label in enumerate(order)
            )
            links = learner.fit(datasets, rng)
            chain = Chain(order, links, seed=int(rng.integers(2**52)))
            if update < n_updates:
                supports = training_bags.select_supports(chain.predict_batch)
            on_update()
        return chain

    rngs = np.random.default_rng(seed).spawn(n_chains)
    chains = Parallel(n_jobs, require="sharedmem")(delayed(fit_chain)(rng) for rng in rngs)
    return ChainEnsemble(tuple(chains), edges)


def _encode_features(features: np.ndarray, edges: np.ndarray | None) -> np.ndarray:
    return features if edges is None else bin_features(features, edges)


def _run_chain(
    links: Links | ForestArrays,
    order: np.ndarray,
    instances: Instances,
    states: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Run lines 4 to 9 of the paper's inductive algorithm; transductive if all states are known."""
    scores = np.empty((len(order), len(instances.table)), np.float32)
    present_mask = np.empty(states.shape, np.bool_)
    for position in range(len(order)):
        label = order[position]
        link_scores = _score_link(links, position, instances)
        _record_link(link_scores, label, position, instances, states, seed, scores, present_mask)
    return scores, present_mask


# With forests the same loop runs compiled, which removes the per-link overhead on small batches.
_run_chain_compiled = kernel(_run_chain)


def _score_link(links, position: int, instances: Instances) -> np.ndarray:  # type: ignore[no-untyped-def]
    return links.scores(position, instances)


@overload(_score_link)
def _overload_score_link(links, position, instances):  # type: ignore[no-untyped-def]
    return lambda links, position, instances: compute_vote_fractions(links, position, instances)


@kernel
def _record_link(
    link_scores: np.ndarray,
    label: int,
    position: int,
    instances: Instances,
    states: np.ndarray,
    seed: int,
    scores: np.ndarray,
    present_mask: np.ndarray,
) -> None:
    """Store `link_scores`, and append the known or sampled `label` to each bag's context."""
    offsets, context = instances.offsets, instances.context
    for bag in range(len(states)):
        rows = range(np.uint64(offsets[bag]), np.uint64(offsets[bag + 1]))
        max_score = np.float32(0)
        for row in rows:
            scores[label, row] = link_scores[row]
            max_score = max(max_score, link_scores[row])
        if states[bag, label] == NOT_KNOWN:
            # The counter depends on the bag only through its size, so the draw is independent of
            # other bags, of the instance order and of rounding errors in the features.
            bag_size = offsets[bag + 1] - offsets[bag]
            counter = seed + bag_size * len(context) + position
            present_mask[bag, label] = draw_bernoulli(max_score, counter)
        else:
            present_mask[bag, label] = states[bag, label] == PRESENT
        if present_mask[bag, label]:
            for row in rows:
                context[position, row >> np.uint64(6)] |= np.uint64(1) << (row & np.uint64(63))
