import numpy as np
import pytest

from birdmiml.simd.matrices import allocate_aligned, multiply_matrices


def make_operands(n_rows, n_terms, n_columns):
    rng = np.random.default_rng(0)
    shapes = (n_rows, n_terms), (n_terms, n_columns)
    return [rng.standard_normal(shape, np.float32) for shape in shapes]


@pytest.mark.parametrize("shape", [(0, 3, 16), (1, 1, 16), (5, 0, 17), (6, 40, 32), (37, 250, 75)])
def test_multiply_matrices_matches_numpy(shape):
    left, right = make_operands(*shape)
    assert multiply_matrices(left, right) == pytest.approx(left @ right, abs=1e-4)


def test_product_row_does_not_depend_on_other_rows():
    left, right = make_operands(20, 100, 40)
    rows = [multiply_matrices(row[None], right)[0] for row in left]
    np.testing.assert_array_equal(rows, multiply_matrices(left, right))


def test_multiply_matrices_rejects_shapes_that_it_would_read_outside():
    left, right = make_operands(2, 3, 16)
    for invalid in right[:2], right[:, :7].copy():
        with pytest.raises(ValueError, match="the shapes must be"):
            multiply_matrices(left, invalid)
    with pytest.raises(ValueError, match="C-contiguous"):
        multiply_matrices(left, np.asfortranarray(right))


def test_allocate_aligned_starts_at_a_cache_line():
    assert all(allocate_aligned(size, 3).ctypes.data % 64 == 0 for size in range(1, 20))
