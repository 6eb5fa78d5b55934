"""Operators with indices, equations or measured allowances as steps of a formula."""

import json

KERNELS = """
import numpy as np

def scores(a, b, options):
    y = np.einsum("ik,jk->ij", a.astype(np.float32), b.astype(np.float32))
    return np.tril(y, options["shift"]).astype(a.dtype)

def combine(x, a, b, rows, options):
    y = x.astype(np.float32)
    np.add.at(y, np.roll(rows, options["shift"], 0)[:, 0], (a * b).astype(np.float32))
    return y.astype(x.dtype)

def scanned(u, delta, A, B, options):
    u, delta, A, B = (x.astype(np.float32) for x in (u, delta, A, B))
    h, y = 0, np.empty_like(u)
    for t in range(u.shape[2]):
        step = delta[..., t - options["shift"], None]
        h = np.exp(step * A) * h + step * B * u[..., t, None]
        y[..., t] = (h * B).sum(-1)
    return y

def add_rms_norm(x, residual, scale, epsilon, options):
    total = x.astype(np.float32) + residual
    used = total.astype(x.dtype).astype(np.float32) if options["shift"] else total
    y = used / np.sqrt((used * used).mean(-1, keepdims=True) + epsilon) * scale
    return y.astype(x.dtype), total.astype(x.dtype)

def add_rms_norm_backward(x, residual, scale, dy, epsilon, options, dtotal=None):
    assert (dtotal is not None) == options["shift"]
    total = x + residual
    inverse = 1 / np.sqrt((total * total).mean(-1, keepdims=True) + epsilon)
    normal, scaled = total * inverse, dy * scale
    dx = inverse * (scaled - normal * (scaled * normal).mean(-1, keepdims=True))
    dx += 0 if dtotal is None else dtotal
    return dx, dx, (dy * normal).sum(0)
"""

NORM = {"x": {"shape": [4, 67]}, "residual": {"shape": [4, 67]}, "scale": {"shape": [67]}}


def statuses(opspec, cases):
    """Each case with the option `shift` at 0 and at 1, unless it has its own."""
    spec = {"matrix": {"shift": [0, 1]}, "options": {"shift": "$shift"}, "cases": cases}
    plugin = opspec.write("mine.py", 'OPTIONS = ("shift",)\n' + KERNELS)
    outcome = opspec.run_spec(json.dumps(spec), "--plugin", plugin, "--impl", "mine")
    return [reason or status for status, reason in outcome.verdicts]


def test_a_right_kernel_passes_and_a_shifted_one_fails(opspec):
    steps = {"shape": [1, 3, 40], "fill": {"uniform": [0, 0.2]}}
    cases = [
        {
            "op": "custom.scores",
            "dtype": "bf16",
            "inputs": {"a": {"shape": [5, 9]}, "b": {"shape": [7, 9]}},
            "formula": {"y": "trilu(einsum(a, b, equation='ik, jk -> ij'), upper=false)"},
        },
        {
            "op": "custom.combine",  # it stores the products before they are added
            "dtype": "bf16",
            "inputs": {
                "x": {"shape": [3, 50]},
                "a": {"shape": [4, 50]},
                "b": {"shape": [4, 50]},
                "rows": {"values": [[0], [2], [2], [1]], "dtype": "i64"},
            },
            "formula": {"y": "scatter_nd(x, rows, a * b, reduction=add)"},
        },
        {
            "op": "custom.scanned",
            "inputs": {
                "u": {"shape": [1, 3, 40]},
                "delta": steps,
                "A": {"shape": [3, 4], "fill": {"uniform": [-2, 0]}},
                "B": {"shape": [3, 4]},
            },
            "formula": {"y": "selective_scan(u, delta, A, B, B)[0]"},
        },
    ]
    assert statuses(opspec, cases) == ["pass", "mismatch"] * len(cases)


def test_add_rms_norm_may_normalise_the_sum_before_or_after_it_is_stored(opspec):
    assert (
        statuses(opspec, [{"op": "add_rms_norm", "dtype": "bf16", "inputs": NORM}]) == ["pass"] * 2
    )


def test_add_rms_norm_takes_dtotal_only_if_the_case_gives_one(opspec):
    case = {"op": "add_rms_norm", "direction": "backward"}
    cases = [
        case | {"name": "without", "where": "shift == 0", "inputs": NORM},
        case | {"name": "with", "where": "shift == 1", "inputs": NORM | {"dtotal": {}}},
    ]
    assert statuses(opspec, cases) == ["pass"] * 2
