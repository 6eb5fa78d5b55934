"""matmul, gemm and sparse_matmul."""

import numpy as np
from kit import F32, NARROW, case, right, rounded, tf32, truncated, wrong

case("matmul", a=[19, 67], b=[67, 37])
case("matmul", a=[3, 8, 32], b=[3, 32, 16])
case("matmul", a=[4, 2051], b=[2051, 8])
case("matmul", a=[3, 8, 32], b=[32, 16])
case("gemm", a=[17, 40], b=[24, 40], c=[24], attrs={"transB": True})
case("gemm", a=[16, 96], b=[96, 16], c=[16, 16], attrs={"alpha": 0.5, "beta": 2})
case(
    "sparse_matmul",
    a={"shape": [21, 90], "sparse": {"format": "coo", "density": 0.4, "duplicates": True}},
    b=[90, 9],
)
case(
    "sparse_matmul", a={"shape": [40, 30], "sparse": {"format": "coo", "density": 0.05}}, b=[30, 16]
)


def block_products(a, b, size):
    return [a[..., k : k + size] @ b[..., k : k + size, :] for k in range(0, a.shape[-1], size)]


def products(a, b):
    """Every term of the product, with the summed axis last and contiguous."""
    return np.ascontiguousarray(a[..., :, None, :] * b.swapaxes(-1, -2)[..., None, :, :])


@right("matmul")
def sequential(a, b):
    """Adds the terms one by one."""
    return np.cumsum(products(a, b), axis=-1)[..., -1]


@right("matmul")
def pairwise(a, b):
    """Adds the terms as a tree."""
    return products(a, b).sum(-1)


@right("matmul")
def split_k(a, b):
    """Adds partial products of 16 terms, the last first."""
    return sum(reversed(block_products(a, b, 16)))


@right("matmul")
def fused_multiply_add(a, b):
    """Rounds once for each term."""
    left, right_, total = a.astype(float), b.astype(float), F32(0)
    for k in range(a.shape[-1]):
        total = rounded(left[..., k : k + 1] * right_[..., k : k + 1, :] + total, F32)
    return total


@wrong("matmul")
def k_tail_dropped(a, b):
    """The loop over k is unrolled by 4 and has no remainder."""
    k = a.shape[-1] // 4 * 4
    return a[..., :k] @ b[..., :k, :]


@wrong("matmul")
def last_term_twice(a, b):
    """A load past an odd k is clamped instead of masked."""
    k = np.minimum(np.arange(a.shape[-1] + a.shape[-1] % 2), a.shape[-1] - 1)
    return a[..., k] @ b[..., k, :]


@wrong("matmul", pattern="unwritten")
def column_tail_unwritten(a, b, out):
    """The grid has n / 8 tiles, rounded down."""
    n = b.shape[-1] // 8 * 8
    out[..., :n] = (a @ b)[..., :n]


@wrong("matmul", pattern="tail")
def row_tail_overwrites(a, b):
    """The kernel for leftover rows overwrites the sum with each block of k."""
    parts, m = block_products(a, b, 32), a.shape[-2] // 4 * 4
    y = sum(parts)
    y[..., m:, :] = parts[-1][..., m:, :]
    return y


@wrong("matmul", pattern="end")
def batch_stride_zero(a, b):
    """Every batch reads the first b."""
    return a @ (b[0] if b.ndim == 3 else b)


@wrong("matmul", pattern="precision", dtypes=("f32",))
def undeclared_tf32(a, b):
    """The operands are rounded to TF32."""
    return tf32(a) @ tf32(b)


@wrong("matmul", pattern="precision", dtypes=NARROW)
def narrow_accumulator(a, b, dtype):
    """The running sum is kept in the output's type between blocks of 16."""
    total = F32(0)
    for part in block_products(a, b, 16):
        total = rounded(total + part, dtype)
    return total


@wrong("matmul", pattern="precision", dtypes=NARROW)
def narrow_split_k(a, b, dtype):
    """Split-k partial sums pass through a workspace of the output's type."""
    return sum(rounded(part, dtype) for part in block_products(a, b, 512))


@wrong("matmul", pattern="biased", dtypes=NARROW)
def truncating_store(a, b, dtype):
    """The store drops the low bits."""
    return truncated(a @ b, dtype)


def matmul_gradients(a, b, dy):
    return dy @ b.swapaxes(-1, -2), a.swapaxes(-1, -2) @ dy


@right("matmul_backward")
def batch_by_batch(a, b, dy):
    """Adds each batch's share of db afterwards."""
    da, db = matmul_gradients(a, b, dy)
    return da, db.reshape(-1, *b.shape).sum(0)


@wrong("matmul_backward")
def broadcast_gradient_lost(a, b, dy):
    """Each batch overwrites db."""
    da, db = matmul_gradients(a, b, dy)
    return da, db.reshape(-1, *b.shape)[-1]


def gemm_product(a, b, attrs):
    return (a.T if attrs["transA"] else a) @ (b.T if attrs["transB"] else b)


@right("gemm")
def alpha_folded_in(a, b, c, **attrs):
    """Scales a as it is loaded."""
    return gemm_product(a * attrs["alpha"], b, attrs) + attrs["beta"] * c


@wrong("gemm")
def alpha_scales_c(a, b, c, **attrs):
    """alpha is applied after c is added."""
    return attrs["alpha"] * (gemm_product(a, b, attrs) + attrs["beta"] * c)


@wrong("gemm")
def c_added_for_each_split(a, b, c, **attrs):
    """Every split of 64 terms runs the epilogue."""
    splits = -(-a.shape[1] // 64)
    return attrs["alpha"] * gemm_product(a, b, attrs) + splits * attrs["beta"] * c


def sparse_terms(a, b):
    return a.values.astype(F32)[:, None] * b[a.columns]


def add_to_rows(a, terms, kept=slice(None)):
    y = np.zeros((a.shape[0], terms.shape[1]), terms.dtype)
    np.add.at(y, a.rows[kept], terms[kept])
    return y


@right("sparse_matmul")
def entries_backwards(a, b):
    """Adds the entries from the last to the first."""
    return add_to_rows(a, sparse_terms(a, b), slice(None, None, -1))


@wrong("sparse_matmul")
def duplicates_overwrite(a, b):
    """The matrix is made dense by assignment."""
    dense = np.zeros(a.shape, F32)
    dense[a.rows, a.columns] = a.values.astype(F32)
    return dense @ b


@wrong("sparse_matmul", pattern="unwritten")
def empty_rows_unwritten(a, b, out):
    """A row without entries is skipped."""
    out[a.rows] = add_to_rows(a, sparse_terms(a, b))[a.rows]


@wrong("sparse_matmul", pattern="precision", dtypes=NARROW)
def narrow_atomics(a, b, dtype):
    """Each term is added straight into the output."""
    return add_to_rows(a, sparse_terms(a, b).astype(dtype))
