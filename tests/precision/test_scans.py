"""What `precision` changes for the scans, on the scoreboard's kernels, and data that are alike."""

import json

from harness import ROOT

BOARD = ROOT / "tests/faulty/scoreboard"

SHAPES = {
    "gated_delta_rule": {
        "q": [1, 130, 4, 16],
        "k": [1, 130, 4, 16],
        "v": [1, 130, 4, 8],
        "g": [1, 130, 4],
        "beta": [1, 130, 4],
        "initial_state": [1, 4, 16, 8],
    },
    "selective_scan": {
        "u": [1, 4, 130],
        "delta": [1, 4, 130],
        "A": [4, 3],
        "B": [1, 3, 130],
        "C": [1, 3, 130],
        "initial_state": [1, 4, 3],
    },
}


def case(kernel, dtype, precision=None, **constants):
    op = kernel.partition(".")[0]
    inputs = {name: {"shape": shape} for name, shape in SHAPES[op].items()}
    for name, value in constants.items():
        inputs[name] |= {"fill": {"constant": value}}
    options = {"kernel": kernel, "dtype": dtype}
    return {"op": op, "dtype": dtype, "inputs": inputs, "options": options, "precision": precision}


def reasons(opspec, cases):
    spec = json.dumps({"cases": [one | {"name": str(i)} for i, one in enumerate(cases)]})
    env = {"SCOREBOARD_KERNELS": str(BOARD / "experts")}
    outcome = opspec.run_spec(spec, "--plugin", BOARD / "board.py", "--impl", "board", env=env)
    return [reason or status for status, reason in outcome.verdicts]


def test_a_key_allows_what_it_declares_and_still_catches_faults(opspec):
    declared = [
        ("gated_delta_rule.narrow_state", "f16", {"accumulate": "own"}),
        ("gated_delta_rule.chunks_in_tf32", "f32", {"operands": "tf32"}),
        ("selective_scan.state_in_narrow_type", "f16", {"accumulate": "own"}),
    ]
    faulty = [
        ("gated_delta_rule.reads_undecayed_state", "f16", {"accumulate": "own"}),
        ("selective_scan.carries_one_chunk", "f16", {"accumulate": "own"}),
        ("selective_scan.zero_order_hold", "bf16", {"intermediates": "own"}),
        ("gated_delta_rule.chunks_of_64", "bf16", {"intermediates": "f32"}),
    ]
    verdicts = reasons(opspec, [case(*row) for row in declared + faulty])
    assert verdicts == ["pass"] * len(declared) + ["mismatch"] * len(faulty)


def test_right_kernels_pass_where_every_step_rounds_alike(opspec):
    delta = {"k": 0.24, "g": -0.003, "beta": 0.9}
    scan = {"u": 0.7, "delta": 0.003, "A": -1.1, "B": 1.3, "C": 0.9}
    cases = [
        case("gated_delta_rule.recurrent", "f32", **delta, q=0.3, v=0.7),
        case("gated_delta_rule.chunks_of_128", "f32", **delta),
        case("gated_delta_rule.chunks_of_64", "bf16", **delta),
        case("selective_scan.sequential", "f32", **scan),
        case("selective_scan.by_doubling", "f32", **scan),
        case("selective_scan.by_running_sums", "f32", **scan),
    ]
    assert reasons(opspec, cases) == ["pass"] * len(cases)


def test_a_token_after_a_short_chunk_may_read_the_rounded_state(opspec):
    """Queries are orthogonal to the keys, so all of `y` there comes from that rounding."""
    cases = [case("gated_delta_rule.chunks_of_16", dtype, g=-1) for dtype in ("f16", "bf16")]
    for one in cases:
        one["inputs"]["q"] |= {"fill": {"cycle": [1, -3]}}
        one["inputs"]["k"] |= {"fill": {"cycle": [0.1875, 0.0625]}}
    assert reasons(opspec, cases) == ["pass"] * 2
