"""Holds references to results computed elsewhere: by PyTorch, ONNX, ONNX Runtime or NumPy."""

import json
from dataclasses import dataclass, field

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import torch
from onnx.reference import ReferenceEvaluator

NARROW = [np.float32, np.float16, ml_dtypes.bfloat16]
INTEGERS = [np.int8, np.uint8, np.int16, np.int32, np.int64, np.uint64]
DTYPE_NAMES = {"complex64": "c64", "complex128": "c128"}


@dataclass
class Sparse:
    shape: tuple
    indices: np.ndarray
    values: np.ndarray


@dataclass
class Example:
    """One case. Inputs and outputs map names to arrays, or to lists of them."""

    op: str
    inputs: dict
    outputs: dict
    attrs: dict = field(default_factory=dict)
    keys: dict = field(default_factory=dict)  # further keys of the case


class Draw:
    """Seeded shapes, attributes and data."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def integer(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def choice(self, options):
        return options[self.integer(0, len(options) - 1)]

    def flag(self):
        return self.choice([False, True])

    def shape(self, ranks=(0, 4), sizes=(1, 5), long=0):
        """With `long`, one axis in four shapes is up to that long."""
        shape = [self.integer(*sizes) for _ in range(self.integer(*ranks))]
        if long and shape and self.integer(0, 3) == 0:
            shape[self.integer(0, len(shape) - 1)] = self.integer(long // 2, long)
        return shape

    def part_of(self, shape):
        """A shape that broadcasts to `shape`."""
        kept = shape[self.choice([0, self.integer(0, len(shape))]) :]
        return [self.choice([1, size, size, size]) for size in kept]

    def axis(self, shape):
        return self.integer(-len(shape), len(shape) - 1)

    def array(self, shape, dtype=np.float64):
        """Normal values, or integers from the whole of their range."""
        if np.issubdtype(dtype, np.integer):
            limits = np.iinfo(dtype)
            return self.rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        values = self.rng.standard_normal(shape)
        if np.issubdtype(dtype, np.complexfloating):
            values = values + 1j * self.rng.standard_normal(shape)
        return np.asarray(values).astype(dtype)


def each(value, function):
    return [function(item) for item in value] if isinstance(value, list) else function(value)


def to_torch(array):
    if isinstance(array, Sparse):
        indices, values = torch.from_numpy(array.indices.T), to_torch(array.values).detach()
        return torch.sparse_coo_tensor(indices, values, array.shape, check_invariants=True)
    if array.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16).requires_grad_()
    tensor = torch.from_numpy(array)
    return tensor.requires_grad_(tensor.is_floating_point() or tensor.is_complex())


def from_torch(tensor):
    tensor = tensor.detach().resolve_conj()
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return tensor.numpy()


def by_torch(draw, op, function, inputs, attrs=None):
    """The forward example of `function(**inputs)`, then the backward one if there is a gradient."""
    tensors = {name: each(value, to_torch) for name, value in inputs.items()}
    y = function(**tensors)
    yield Example(op, inputs, {"y": from_torch(y)}, attrs or {})
    if y.requires_grad:
        dy = draw.array(y.shape, from_torch(y).dtype)
        y.backward(to_torch(dy).detach())
        gradients = {
            f"d{name}": each(value, lambda tensor: from_torch(tensor.grad))
            for name, value in tensors.items()
            if isinstance(value, list) or value.requires_grad
        }
        yield Example(op, inputs | {"dy": dy}, gradients, attrs or {}, {"direction": "backward"})


def onnx_model(op_type, inputs, attrs):
    """One node. An input that is None is left out."""
    helper = onnx.helper
    names = ["" if value is None else name for name, value in inputs.items()]
    feed = {name: value for name, value in inputs.items() if value is not None}
    ports = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feed.items()
    ]
    node = helper.make_node(op_type, names, ["y"], **attrs)
    graph = helper.make_graph([node], op_type, ports, [helper.make_empty_tensor_value_info("y")])
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 21)]), feed


def by_onnx_reference(op_type, inputs, attrs):
    model, feed = onnx_model(op_type, inputs, attrs)
    return ReferenceEvaluator(model).run(None, feed)[0]


def by_onnxruntime(op_type, inputs, attrs):
    model, feed = onnx_model(op_type, inputs, attrs)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feed)[0]


class SpecWriter:
    def __init__(self, folder):
        self.folder = folder
        self.count = 0

    def file(self, array):
        self.count += 1
        np.save(self.folder / f"{self.count}.npy", np.array(array, order="C"))
        return {"file": f"{self.count}.npy"}

    def described(self, array):
        return {
            "dtype": DTYPE_NAMES.get(array.dtype.name, array.dtype.name),
            "shape": list(array.shape),
        }

    def tensor(self, value):
        if not isinstance(value, Sparse):
            return self.described(value) | self.file(value)
        return self.described(value.values) | {
            "shape": list(value.shape),
            "sparse": {"format": "coo", "indices": value.indices.tolist()},
            "values": [str(x).strip("()") for x in value.values.tolist()],
        }

    def case(self, example):
        return {
            "op": example.op,
            "attrs": example.attrs,
            "inputs": {name: each(x, self.tensor) for name, x in example.inputs.items()},
            "outputs": {name: each(y, self.described) for name, y in example.outputs.items()},
            "expect": {
                "outputs": {name: each(y, self.file) for name, y in example.outputs.items()}
            },
        } | example.keys


def run_examples(opspec, examples):
    """Runs them on the reference, with the peers' outputs as the expected ones."""
    writer = SpecWriter(opspec.folder)
    cases = [writer.case(example) for example in examples]
    return opspec.run_spec(json.dumps({"cases": cases}, indent=1), "--impl", "reference")


def refusals(opspec, examples):
    """For each example, whether the reference holds its outputs to be wrong."""
    outcome = run_examples(opspec, examples)
    # A mismatch says that the outputs are right, but another choice than the reference's own.
    allowed = {("pass", None), ("fail", "mismatch"), ("error", "bad_expectation")}
    assert set(outcome.verdicts) <= allowed, outcome.output
    return [status == "error" for status, _ in outcome.verdicts]


def agrees(make, seeds=40):
    """Turns `make(draw)`, which yields examples, into a test of the reference against them."""

    def test(opspec):
        examples = [example for seed in range(seeds) for example in make(Draw(seed))]
        outcome = run_examples(opspec, examples)
        statuses = [status for status, _ in outcome.verdicts]
        assert examples and statuses == ["pass"] * len(examples), outcome.output

    return test
