import numpy as np

from reference.peers import INTEGERS, Example, Sparse, agrees, by_torch


def draw_factors(draw, dtype):
    batch = draw.shape(ranks=(0, 2), sizes=(1, 3))
    m, k, n = draw.shape(ranks=(3, 3), sizes=(0, 13), long=400)
    a = draw.choice([[k]] + 4 * [[*draw.part_of(batch), m, k]])
    b = draw.choice([[k]] + 4 * [[*draw.part_of(batch), k, n]])
    return {"a": draw.array(a, dtype), "b": draw.array(b, dtype)}


@agrees
def test_matmul(draw):
    for dtype in [np.float64, np.float32]:
        yield from by_torch(draw, "matmul", lambda a, b: a @ b, draw_factors(draw, dtype))


@agrees
def test_integer_matmul(draw):
    inputs = draw_factors(draw, draw.choice(INTEGERS))
    a, b = (x.astype(np.int32) if x.itemsize == 1 else x for x in inputs.values())
    yield Example("matmul", inputs, {"y": np.asarray(a @ b)})


@agrees
def test_sparse_matmul(draw):
    dtype = draw.choice([np.float64, np.complex128])
    m, k, n = draw.shape(ranks=(3, 3), sizes=(1, 7))
    attrs = {"adjoint_a": draw.flag(), "adjoint_b": draw.flag()}
    shape = (k, m) if attrs["adjoint_a"] else (m, k)
    indices = draw.rng.integers(0, shape, (draw.integer(1, 30), 2))
    inputs = {
        "a": Sparse(shape, indices, draw.array(len(indices), dtype)),
        "b": draw.array((n, k) if attrs["adjoint_b"] else (k, n), dtype),
    }

    def multiply(a, b):
        a = a.to_dense()
        return (a.mH if attrs["adjoint_a"] else a) @ (b.mH if attrs["adjoint_b"] else b)

    yield from by_torch(draw, "sparse_matmul", multiply, inputs, attrs)
