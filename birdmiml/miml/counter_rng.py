"""Counter-based random numbers, which do not depend on the order of evaluation."""

import numpy as np

from birdmiml.compiled import kernel


@kernel
def draw_bits(counter: int) -> np.uint64:
    """Return 32 random bits, computed from `counter` by SplitMix64."""
    bits = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits >> np.uint64(32)


@kernel
def draw_integer(stop: int, counter: int) -> int:
    """Return a uniform random integer in `range(stop)`."""
    return int(np.int64(draw_bits(counter) * np.uint64(stop) >> np.uint64(32)))


@kernel
def draw_bernoulli(probability: np.float32, counter: int) -> bool:
    """Return True with the given `probability`."""
    return bool(draw_bits(counter) < probability * 2.0**32)
