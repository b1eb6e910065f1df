"""The protocols that a chain's base learner implements, and the input of its fitted links."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol, Self

import numpy as np

from birdmiml.compiled import kernel

# A bin index is two octal digits. Indexing them separately takes 17 bitsets per feature, not 64.
LOW_DIGIT_OFFSET = 9
_BITSETS_PER_FEATURE = 17


class Instances(NamedTuple):
    """A batch of complete bags, as the links receive it. A bitset has one bit per instance.

    Attributes:
        table: (instances, features): uint8 bins if the learner is `binned`, otherwise float32.
        offsets: (bags + 1,). Bag `i` is rows `offsets[i]:offsets[i + 1]`.
        bitsets: uint64 (features, 17, words), for bins only. Bitset `h` is the instances whose
            high digit is below h, and `LOW_DIGIT_OFFSET + l` those whose low digit is at most l.
        context: uint64 (positions, words): the instances whose bag has each position's label.
    """

    table: np.ndarray
    offsets: np.ndarray
    bitsets: np.ndarray
    context: np.ndarray

    @classmethod
    def from_table(cls, table: np.ndarray, offsets: np.ndarray) -> Self:
        """Build a batch with an empty context. `offsets[0]` corresponds to row 0 of `table`."""
        n_words = -(-len(table) // 64)
        n_binned_features = table.shape[1] if table.dtype == np.uint8 else 0
        bitsets = np.zeros((n_binned_features, _BITSETS_PER_FEATURE, n_words), np.uint64)
        if n_binned_features:
            _index_bins(table, bitsets)
        relative_offsets = (offsets - offsets[0]).astype(np.int64)
        return cls(table, relative_offsets, bitsets, np.zeros((0, n_words), np.uint64))

    def label_bits(self, position: int) -> np.ndarray:
        """Return uint8 (instances, position): whether the instance's bag has each earlier label."""
        packed_bits = self.context[:position].view(np.uint8)
        return np.unpackbits(packed_bits, axis=1, count=len(self.table), bitorder="little").T

    def rows(self, n_columns: int) -> np.ndarray:
        """Return the paper's x ⊕ Y: features followed by label bits, `n_columns` in total."""
        return np.hstack([self.table, self.label_bits(n_columns - self.table.shape[1])])


class Links(Protocol):
    """The fitted binary classifiers of one chain."""

    def scores(self, position: int, instances: Instances) -> np.ndarray:
        """Return the float32 probability that each instance has the label at `position`."""


class Learner(Protocol):
    """A base learner. `fit` is called concurrently from several threads."""

    @property
    def binned(self) -> bool:
        """Whether the learner takes uint8 quantile bins instead of raw features."""

    def fit(
        self, datasets: Iterable[tuple[np.ndarray, np.ndarray]], rng: np.random.Generator
    ) -> Links:
        """Fit one binary classifier per dataset.

        Args:
            datasets: The rows and boolean targets of each position, in chain order. A row is the
                features followed by label bits. A dataset may be empty or have only one class.
            rng: The source of all random draws.
        """


@kernel
def _index_bins(bins: np.ndarray, bitsets: np.ndarray) -> None:
    n_features, _, n_words = bitsets.shape
    digit_masks = np.empty((n_features, _BITSETS_PER_FEATURE), np.uint64)
    for word in range(n_words):
        digit_masks[:] = 0
        for row in range(64 * word, min(64 * word + 64, len(bins))):
            bit = np.uint64(1) << np.uint64(row & 63)
            for feature in range(n_features):
                bin_index = bins[np.uint64(row), feature]
                digit_masks[feature, 1 + (bin_index >> 3)] |= bit
                digit_masks[feature, LOW_DIGIT_OFFSET + (bin_index & 7)] |= bit
        for feature in range(n_features):
            cumulative_mask = np.uint64(0)
            for digit in range(_BITSETS_PER_FEATURE):
                if digit == LOW_DIGIT_OFFSET:
                    cumulative_mask = np.uint64(0)
                cumulative_mask |= digit_masks[feature, digit]
                bitsets[feature, digit, word] = cumulative_mask
