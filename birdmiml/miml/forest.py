"""Random forests on binned features, optimised for fitting very many small forests.

The trees are Breiman's: a bootstrap sample, the best Gini split among √d features, and no depth
limit. A node is four integers: feature, threshold, left child (bins up to the threshold) and right
child. A child is a leaf, NEGATIVE_LEAF or POSITIVE_LEAF, or `FIRST_NODE` plus the index of a later
node of the same tree.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from birdmiml.compiled import kernel, trailing_zeros
from birdmiml.miml.binning import N_BINS
from birdmiml.miml.counter_rng import draw_integer
from birdmiml.miml.links import LOW_DIGIT_OFFSET, Instances

NEGATIVE_LEAF, POSITIVE_LEAF, FIRST_NODE = 0, 1, 2

_GROUP_SIZE = 4  # The number of candidate features that share one pass over a node's rows.
# Packed counts are two counts in one int64, so that one addition updates both: all rows in the
# low 32 bits and positive rows in the high 32 bits.
_POSITIVE_SHIFT = 32
_ROW_MASK = (1 << _POSITIVE_SHIFT) - 1


class ForestArrays(NamedTuple):
    """The fields of `Forests`, in a type that kernels accept."""

    nodes: np.ndarray
    tree_offsets: np.ndarray


@dataclass(frozen=True)
class Forests:
    """One forest for each position of a chain.

    Attributes:
        nodes: uint32 (nodes, 4).
        tree_offsets: int64 (positions, trees + 1): the first node of each tree, then the end of
            the last tree.
    """

    nodes: np.ndarray
    tree_offsets: np.ndarray

    def __post_init__(self) -> None:
        # Kernels do not check bounds, and these arrays may have been read from a file.
        tree_sizes = np.diff(self.tree_offsets).ravel()
        if not (
            self.nodes.dtype == np.uint32
            and self.nodes.shape == (tree_sizes.sum(), 4)
            and tree_sizes.min() > 0
            and (self.tree_offsets[:, 1:].ravel() == tree_sizes.cumsum()).all()
            and self.nodes[:, 1].max() < N_BINS
            and (self.nodes[:, 2:] < FIRST_NODE + tree_sizes.repeat(tree_sizes)[:, None]).all()
        ):
            raise ValueError(
                f"invalid forests: nodes ({self.nodes.dtype}, shape {self.nodes.shape}) must be "
                f"uint32 and match tree_offsets, with thresholds below {N_BINS} and children "
                "within their tree"
            )

    def scores(self, position: int, instances: Instances) -> np.ndarray:
        forests = ForestArrays(self.nodes, self.tree_offsets)
        return compute_vote_fractions(forests, position, instances)


@dataclass(frozen=True)
class ForestLearner:
    """The default base learner: a forest of `n_trees` trees per link."""

    n_trees: int = 100
    binned = True

    def fit(
        self, datasets: Iterable[tuple[np.ndarray, np.ndarray]], rng: np.random.Generator
    ) -> Forests:
        forests, tree_offsets, n_nodes = [], [], 0
        for rows, targets in datasets:
            # A tree has at most one node per row. Memory pages are committed only when written.
            nodes = np.empty((self.n_trees * max(len(rows), 1), 4), np.uint32)
            offsets = np.zeros(self.n_trees + 1, np.int64)
            seed = int(rng.integers(2**62))
            _grow_forest(np.ascontiguousarray(rows.T), targets, seed, nodes, offsets)
            forests.append(nodes[: offsets[-1]].copy())
            tree_offsets.append(n_nodes + offsets)
            n_nodes += offsets[-1]
        return Forests(np.concatenate(forests), np.array(tree_offsets))


@kernel
def _grow_forest(
    columns: np.ndarray,
    targets: np.ndarray,
    counter: int,
    nodes: np.ndarray,
    tree_offsets: np.ndarray,
) -> None:
    """Fill `nodes` and `tree_offsets` from (features, rows) bins, growing trees breadth first."""
    n_features, n_rows = columns.shape
    n_candidates = max(1, int(np.sqrt(n_features)))
    features = np.empty(n_features, np.uint32)
    for feature in range(n_features):
        features[feature] = feature
    packed_counts, sample = np.empty(n_rows, np.int64), np.empty(n_rows, np.uint32)
    histograms = np.empty(_GROUP_SIZE * N_BINS, np.int64)
    # For each split: its left packed counts, `feature * N_BINS + threshold`, and its purity.
    splits = np.empty((3, n_candidates * N_BINS), np.int64)
    # For each node: its start and stop in `sample`, and its packed counts.
    node_ranges = np.empty((n_rows + 1, 3), np.int64)

    for tree in range(len(tree_offsets) - 1):
        for draw in range(n_rows):
            sample[draw], packed_counts[draw] = draw_integer(n_rows, counter + 1 + draw), 0
        counter += n_rows
        for draw in range(n_rows):
            packed_counts[sample[draw]] += 1
        n_sampled = total = 0
        for row in range(n_rows):
            sample[np.uint64(n_sampled)] = row
            n_sampled += packed_counts[row] > 0
            packed_counts[row] *= 1 + (np.int64(targets[row]) << _POSITIVE_SHIFT)
            total += packed_counts[row]
        node_ranges[0, 0], node_ranges[0, 1], node_ranges[0, 2] = 0, n_sampled, total

        root, node, n_nodes = tree_offsets[tree], 0, 1
        while node < n_nodes:
            start, stop, total = node_ranges[node, 0], node_ranges[node, 1], node_ranges[node, 2]
            n_splits = np.uint64(0)
            first = n_features if _is_pure(total) else 0
            while first < (n_candidates if n_splits else n_features):
                last = min(first + _GROUP_SIZE, max(n_candidates, first + 1)) - 1
                for candidate in range(first, last + 1):
                    counter += 1
                    swap = candidate + draw_integer(n_features - candidate, counter)
                    features[swap], features[candidate] = features[candidate], features[swap]
                a, b = features[first], features[min(first + 1, last)]
                c, d = features[min(first + 2, last)], features[last]
                for i in range(len(histograms)):
                    histograms[i] = 0
                for index in range(np.uint64(start), np.uint64(stop)):
                    row = sample[index]
                    counts = packed_counts[row]
                    histograms[columns[a, row]] += counts
                    histograms[columns[b, row] + N_BINS] += counts
                    histograms[columns[c, row] + 2 * N_BINS] += counts
                    histograms[columns[d, row] + 3 * N_BINS] += counts
                for slot in range(last + 1 - first):
                    n_splits = _append_splits(
                        histograms,
                        np.uint64(slot * N_BINS),
                        features[first + slot],
                        splits,
                        n_splits,
                    )
                first = last + 1
            best_left, best_split = _select_split(splits, np.int64(n_splits), total)
            best_feature, best_threshold = divmod(best_split, N_BINS)

            nodes[root + node, 0], nodes[root + node, 1] = best_feature, best_threshold
            if not best_left:
                # No split separates these rows. A random vote keeps the forest's mean unbiased.
                counter += 1
                draw = draw_integer(total & _ROW_MASK, counter)
                nodes[root + node, 2] = nodes[root + node, 3] = draw < total >> _POSITIVE_SHIFT
            else:
                middle = _partition_rows(columns, sample, start, stop, best_feature, best_threshold)
                children = (start, middle, best_left), (middle, stop, total - best_left)
                for side in range(2):
                    child_counts = children[side][2]
                    if _is_pure(child_counts):
                        n_positive = child_counts >> _POSITIVE_SHIFT
                        nodes[root + node, 2 + side] = (
                            POSITIVE_LEAF if n_positive else NEGATIVE_LEAF
                        )
                    else:
                        nodes[root + node, 2 + side] = FIRST_NODE + n_nodes
                        for column in range(3):
                            node_ranges[n_nodes, column] = children[side][column]
                        n_nodes += 1
            node += 1
        tree_offsets[tree + 1] = root + n_nodes


@kernel
def _is_pure(packed_counts: int) -> bool:
    n_positive = packed_counts >> _POSITIVE_SHIFT
    return n_positive == 0 or n_positive == packed_counts & _ROW_MASK


@kernel
def _append_splits(
    histograms: np.ndarray, offset: np.uint64, feature: int, splits: np.ndarray, n_splits: np.uint64
) -> np.uint64:
    """Append a split between each two occupied bins of one histogram; return the new count."""
    occupied_bins, one = np.uint64(0), np.uint64(1)
    for i in range(len(histograms) // _GROUP_SIZE):
        occupied_bins |= np.uint64(histograms[offset + np.uint64(i)] != 0) << np.uint64(i)
    left = 0
    previous_bin: np.uint64 = trailing_zeros(occupied_bins)  # type: ignore[call-arg]
    occupied_bins &= occupied_bins - one
    while occupied_bins:
        next_bin: np.uint64 = trailing_zeros(occupied_bins)  # type: ignore[call-arg]
        occupied_bins &= occupied_bins - one
        left += histograms[offset + previous_bin]
        threshold = np.int64(previous_bin + next_bin - one >> one)
        splits[0, n_splits], splits[1, n_splits] = left, feature * N_BINS + threshold
        previous_bin, n_splits = next_bin, n_splits + one
    return n_splits


@kernel
def _select_split(splits: np.ndarray, n_splits: np.int64, total: int) -> tuple[int, int]:
    """Return the left counts and key of the first purest split, or zeros if there is none."""
    if not n_splits:
        return 0, 0
    best_purity, best = np.int64(0), n_splits
    for i in range(n_splits):
        left, right = splits[0, i], total - splits[0, i]
        n_left, n_right = float(left & _ROW_MASK), float(right & _ROW_MASK)
        positive_left = float(left >> _POSITIVE_SHIFT)
        positive_right = float(right >> _POSITIVE_SHIFT)
        # Maximising this minimises the weighted Gini impurity.
        purity = (positive_left**2 * n_right + positive_right**2 * n_left) / (n_left * n_right)
        # Non-negative floats are ordered like their bits, whose maximum vectorises.
        splits[2, i] = np.float64(purity).view(np.int64)
        best_purity = max(best_purity, splits[2, i])
    for index in range(n_splits):
        best = min(best, np.int64(index) if splits[2, index] == best_purity else n_splits)
    return splits[0, best], splits[1, best]


@kernel
def _partition_rows(
    columns: np.ndarray, sample: np.ndarray, start: int, stop: int, feature: int, threshold: int
) -> int:
    """Move the left rows of `sample[start:stop]` to the front; return the first right index."""
    middle = np.uint64(start)
    for index in range(np.uint64(start), np.uint64(stop)):
        row = sample[index]
        sample[index], sample[middle] = sample[middle], row
        middle += np.uint64(columns[np.uint64(feature), row] <= threshold)
    return int(np.int64(middle))


@kernel
def compute_vote_fractions(
    forests: ForestArrays, position: int, instances: Instances
) -> np.ndarray:
    """Return each instance's fraction of positive votes in the forest at `position`.

    Trees are evaluated bottom up on bitsets, 64 instances per operation.
    """
    nodes, offsets = forests.nodes, forests.tree_offsets[position]
    bitsets, context = instances.bitsets, instances.context
    n_features, _, n_words = bitsets.shape
    n_trees, max_tree_size = len(offsets) - 1, 0
    for tree in range(n_trees):
        max_tree_size = max(max_tree_size, offsets[tree + 1] - offsets[tree])
    # For each child, the bitset of instances for which its subtree votes positive.
    votes = np.empty((FIRST_NODE + max_tree_size, n_words), np.uint64)
    votes[NEGATIVE_LEAF], votes[POSITIVE_LEAF] = 0, ~np.uint64(0)
    # The vote count of each instance, as one bitset per binary digit.
    count_digits = np.zeros((int(np.log2(n_trees)) + 1, n_words), np.uint64)

    for tree in range(n_trees):
        for index in range(offsets[tree + 1] - offsets[tree] - 1, -1, -1):
            node, parent = np.uint64(offsets[tree] + index), np.uint64(FIRST_NODE + index)
            feature, threshold = nodes[node, 0], nodes[node, 1]
            left, right = nodes[node, 2], nodes[node, 3]
            if feature < n_features:
                high, low = threshold >> 3, LOW_DIGIT_OFFSET + (threshold & 7)
                for word in range(n_words):
                    is_left = bitsets[feature, high, word] | (
                        bitsets[feature, high + 1, word] & bitsets[feature, low, word]
                    )
                    votes[parent, word] = (
                        is_left & votes[left, word] | ~is_left & votes[right, word]
                    )
            elif feature - n_features < len(context):
                for word in range(n_words):
                    is_left = ~context[np.uint64(feature - n_features), word]
                    votes[parent, word] = (
                        is_left & votes[left, word] | ~is_left & votes[right, word]
                    )
        for digit in range(len(count_digits)):
            for word in range(n_words):
                carry = votes[FIRST_NODE, word]
                votes[FIRST_NODE, word] = carry & count_digits[digit, word]
                count_digits[digit, word] ^= carry

    vote_counts = np.zeros((n_words, 64), np.uint64)
    for digit in range(len(count_digits)):
        for word in range(n_words):
            for bit in range(64):
                is_set = count_digits[digit, word] >> np.uint64(bit) & np.uint64(1)
                vote_counts[word, bit] |= is_set << np.uint64(digit)
    fractions = np.empty(len(instances.table), np.float32)
    for row in range(len(fractions)):
        fractions[row] = np.int32(vote_counts[row >> 6, row & 63]) / n_trees
    return fractions
