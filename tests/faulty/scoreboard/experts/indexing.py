"""gather_nd, scatter_nd, trilu and einsum."""

import numpy as np
from kit import NARROW, case, right, rounded, tf32, wrong

case("gather_nd", x=[5, 7, 9], indices=[11, 2])
case("gather_nd", x=[3, 6, 4], indices=[3, 5, 1], attrs={"batch_dims": 1})


def places(indices, batch_dims=0):
    return (*np.indices(indices.shape[:-1])[:batch_dims], *np.moveaxis(indices, -1, 0))


@right("gather_nd")
def by_tuples(x, indices, batch_dims):
    """NumPy's own indexing."""
    return x[places(indices, batch_dims)]


@wrong("gather_nd")
def wraps_the_offset(x, indices, batch_dims):
    """A negative index is not counted from the end of its own axis."""
    named = places(indices, batch_dims)
    offsets = sum(
        i * np.prod(x.shape[axis + 1 : len(named)], dtype=int) for axis, i in enumerate(named)
    )
    return x.reshape(-1, *x.shape[len(named) :]).take(offsets, 0, mode="wrap")


@wrong("gather_nd")
def first_sample_for_all(x, indices, batch_dims):
    """It forgets the batch's offset."""
    return x[(0,) * batch_dims][places(indices)]


@right("gather_nd_backward")
def adds_up(x, indices, dy, batch_dims):
    """Atomic additions in f32."""
    dx = np.zeros_like(x)
    np.add.at(dx, places(indices, batch_dims), dy)
    return dx


@wrong("gather_nd_backward")
def overwrites(x, indices, dy, batch_dims):
    """Of two gradients for one slice, one is lost."""
    dx = np.zeros_like(x)
    dx[places(indices, batch_dims)] = dy
    return dx


for reduction in ("none", "add", "max"):
    case("scatter_nd", x=[6, 5, 7], indices=[9, 2], updates=[9, 7], attrs={"reduction": reduction})

JOIN = {"none": lambda old, new: new, "add": np.add, "max": np.maximum}


@right("scatter_nd")
def last_first(x, indices, updates, reduction):
    """The updates are applied from the last to the first."""
    y = x.copy()
    for row, update in zip(indices[::-1], updates[::-1], strict=True):
        y[tuple(row)] = JOIN[reduction](y[tuple(row)], update)
    return y


@wrong("scatter_nd")
def not_atomic(x, indices, updates, reduction):
    """All rows read x before any writes."""
    y = x.copy()
    y[places(indices)] = JOIN[reduction](x[places(indices)], updates)
    return y


@wrong("scatter_nd")
def skips_negative(x, indices, updates, reduction):
    """A negative index is taken for padding."""
    is_kept = (indices >= 0).all(1)
    return last_first(x, indices[is_kept], updates[is_kept], reduction)


@wrong("scatter_nd")
def leaves_out_x(x, indices, updates, reduction):
    """A reduction does not take in what was there."""
    start = x.copy()
    start[places(indices)] = -np.inf if reduction == "max" else 0
    return last_first(start, indices, updates, reduction)


case("trilu", x=[2, 9, 13], attrs={"k": 1})
case("trilu", x=[2, 13, 9], attrs={"k": -2, "upper": False})


@right("trilu")
def by_selecting(x, k, upper):
    """NumPy's own."""
    return np.triu(x, k) if upper else np.tril(x, k)


@wrong("trilu")
def by_multiplying(x, k, upper):
    """It multiplies by a mask, and adds 0 to be rid of -0."""
    return x * by_selecting(np.ones_like(x), k, upper) + 0


@wrong("trilu")
def diagonal_from_the_end(x, k, upper):
    """The diagonal starts from the bottom right."""
    return by_selecting(x, k + x.shape[-1] - x.shape[-2], upper)


@wrong("trilu")
def rows_counted_through(x, k, upper):
    """The row's number does not start again with each matrix."""
    return by_selecting(x.reshape(-1, x.shape[-1]), k, upper).reshape(x.shape)


case("einsum", x=([2, 9, 300], [2, 7, 300]), attrs={"equation": "bik,bjk->bij"})
case("einsum", x=([6, 40], [40, 6]), attrs={"equation": "jk,ki"})
case("einsum", x=([5, 9], [9, 8], [8, 4]), attrs={"equation": "ij,jk,kl->il"})


@right("einsum")
def all_at_once(x, equation):
    """One loop over all letters."""
    return np.einsum(equation, *x)


@right("einsum")
def pair_by_pair(x, equation):
    """Matrix products, in the cheapest order."""
    return np.einsum(equation, *x, optimize=True)


@wrong("einsum", pattern="transposed")
def letters_as_they_come(x, equation):
    """Without an arrow, the result's letters are not sorted."""
    once = "".join(c for c in equation if c.isalpha() and equation.count(c) == 1)
    return np.einsum(equation if "->" in equation else f"{equation}->{once}", *x)


@wrong("einsum", dtypes=("f32",), pattern="precision")
def in_tf32(x, equation):
    """The operands are rounded to TF32."""
    return np.einsum(equation, *map(tf32, x))


@wrong("einsum", dtypes=NARROW, pattern="precision")
def narrow_products(x, equation, dtype):
    """Each product is stored before the sum."""
    inputs, _, result = equation.partition("->")
    letters = "".join(sorted(set(inputs) - {","}))
    products = rounded(np.einsum(f"{inputs}->{letters}", *x), dtype)
    return np.einsum(f"{letters}->{result or 'ij'}", products)
