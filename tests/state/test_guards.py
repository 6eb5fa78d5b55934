"""A stray access is a `memory` failure that names the tensor and the side, however far it goes."""

import json
import resource
from pathlib import Path

import pytest

from harness import SANITIZED

REACH = Path(__file__).with_name("reach.c")
PASS, MEMORY = ("pass", None), ("fail", "memory")


def case(count, layout="contiguous", **options):
    return {"inputs": {"x": {"shape": [count], "layout": layout}}, "options": options}


def run(opspec, *cases, plugin=REACH, flags=(), **options):
    spec = json.dumps({"op": "identity", "cases": cases})
    flags = ("--plugin", plugin, "--impl", Path(plugin).stem, "-j1", *flags)
    return opspec.run_spec(spec, *flags, **options)


def first_lines(outcome):
    return [(result["message"] or "").partition("\n")[0] for result in outcome.results]


def written(offset):
    side = "before its start" if offset < 0 else "past its end"
    return f"y: written {side}, first at offset {offset}"


@pytest.mark.parametrize("count", [100, 3 << 19], ids=["small", "shared"])
def test_a_write_is_seen_at_any_distance(opspec, count):
    distances = [1, 13, 300, 900, 2000, 15_000, 20_000, 1 << 20, 200 << 20]
    offsets = [-distance for distance in distances] + [count - 1 + d for d in distances]
    outcome = run(opspec, *(case(count, writes=offset) for offset in offsets))
    assert set(outcome.verdicts) == {MEMORY}
    assert first_lines(outcome) == [written(offset) for offset in offsets]


def test_the_room_that_a_larger_case_had_is_no_hiding_place(opspec):
    outcome = run(opspec, case(200_000), case(10, writes=-100_000), case(200_000))
    assert outcome.verdicts == [PASS, MEMORY, PASS]
    assert first_lines(outcome)[1] == written(-100_000)


def test_a_stray_access_on_another_thread(opspec):
    outcome = run(opspec, case(16, writes=5000, in_thread=1), case(16))
    assert first_lines(outcome) == [written(5000), ""]


@pytest.mark.parametrize("count", [17, 32, (3 << 19) + 1])
def test_an_aligned_tensor_may_be_read_to_the_end_of_its_64_bytes(opspec, count):
    limit = -(-count // 16) * 16
    outcome = run(opspec, case(count, reads=limit - 1), case(count, reads=limit))
    assert outcome.verdicts == [PASS, MEMORY]
    assert outcome.results[0]["kernel"] == "x at 0"
    assert first_lines(outcome)[1].endswith(f" past its end, first at offset {limit}")
    assert first_lines(outcome)[1].startswith("x: read")


@pytest.mark.parametrize("count", [1, 14, 15, 16, 1024])
def test_an_unaligned_tensor_may_not_be_read_past_its_last_element(opspec, count):
    outcome = run(opspec, *(case(count, "unaligned", reads=at) for at in (count - 1, count)))
    assert outcome.verdicts == [PASS, MEMORY]
    assert outcome.results[0]["kernel"] == "x at 4"
    assert first_lines(outcome)[1].endswith(f" past its end, first at offset {count}")


@pytest.mark.skipif(SANITIZED, reason="ASan needs a vast address space")
def test_guards_fit_under_a_limit_on_addresses(opspec):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    outcome = run(opspec, case(9), case(9, writes=-400_000), preexec_fn=cap)
    assert first_lines(outcome) == ["", written(-400_000)]
    many = {"op": "concat", "inputs": {"x": [{"shape": [2]}] * 2000}, "attrs": {"axis": 0}}
    assert opspec.run_spec(json.dumps(many), "--impl", "cpu", preexec_fn=cap).verdicts == [PASS]


def test_a_python_kernel_that_strides_out_of_its_output(opspec):
    kernel = """
        from numpy.lib.stride_tricks import as_strided

        def identity(x, out):
            out[...] = x
            as_strided(out, (2,), (-80_000,))[1] = 0
    """
    outcome = run(opspec, case(5), plugin=opspec.write("mine.py", kernel))
    assert first_lines(outcome) == [written(-20_000)]


def test_an_emulated_card_has_the_same_guards(opspec):
    kernel = """
        #include <opspec/kernel.h>
        __global__ void poke(float *y, int64_t at) { y[at] = 1; }
        OPSPEC_KERNEL(identity, .options = "writes") {
            int64_t at = opspec_find(call->options, "writes")->ints[0];
            poke<<<1, 1>>>((float *)call->out[0]->data, at);
            return OPSPEC_OK;
        }
    """
    offsets = [-1, -900, -5000, -(1 << 20), 10, 16, 1 << 20]
    cases = [case(10, writes=offset) for offset in offsets]
    outcome = run(opspec, *cases, plugin=opspec.write("mine.cu", kernel), flags=["--emulate"])
    assert first_lines(outcome) == [written(offset) for offset in offsets]


def test_a_card_without_guards_has_wide_fences(opspec):
    """The host's heap stands in for the card's memory."""
    kernel = f"""
        #include <stdlib.h>
        #include "{REACH}"
        static void *allocate(size_t bytes) {{ return aligned_alloc(64, (bytes + 63) / 64 * 64); }}
        static void copy(void *to, const void *from, size_t bytes) {{ memcpy(to, from, bytes); }}
        static int wait(char *message) {{ return OPSPEC_OK; }}
        static const opspec_device card = {{
            OPSPEC_ABI, sizeof card, NULL, allocate, free, copy, copy, wait}};
        OPSPEC_MODULE(.device = &card);
    """
    strays = [(10, -16_000), (10, 16_000), (100_000, -100_000), (100_000, 199_999)]
    cases = [case(10), *(case(count, writes=offset) for count, offset in strays)]
    outcome = run(opspec, *cases, plugin=opspec.write("card.c", kernel))
    assert first_lines(outcome) == ["", *(written(offset) for _, offset in strays)]
