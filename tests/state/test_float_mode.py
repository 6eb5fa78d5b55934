"""A kernel must leave the floating-point controls as it found them."""

import platform

import pytest

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it sets MXCSR")

# The second case has a tie and a subnormal, which any other mode would change.
SPEC = """
cases:
  - {op: identity, inputs: {x: {values: [1]}}}
  - {op: add, inputs: {a: {values: [1, 1e-40]}, b: {values: [1e-7, 0]}}, tolerance: exact}
"""

KERNELS = """
#define _GNU_SOURCE 1
#include <fenv.h>
#include <opspec/kernel.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

OPSPEC_KERNEL(identity) {
    %s;
    COPY(call->out[0]->data, call->in[0]->data, 4);
    return OPSPEC_OK;
}
"""
ADD = """
OPSPEC_KERNEL(add) {
    const float *a = call->in[0]->data, *b = call->in[1]->data;
    for (int i = 0; i < 2; i++)
        ((float *)call->out[0]->data)[i] = a[i] + b[i];
    return OPSPEC_OK;
}
"""


def run(opspec, name, source, *flags):
    plugin = opspec.write(name, source)
    return opspec.run_spec(SPEC, "--plugin", plugin, "--impl", "mine", "-j1", *flags)


def run_c(opspec, statement, more=""):
    return run(opspec, "mine.c", (KERNELS % statement).replace("COPY", "memcpy") + ADD + more)


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("fesetround(FE_DOWNWARD)", "the rounding mode set downward"),
        *(
            pytest.param(*each, marks=on_x86)
            for each in [
                ("_MM_SET_ROUNDING_MODE(_MM_ROUND_TOWARD_ZERO)", "mode set toward zero"),
                ("_MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON)", "flush-to-zero on"),
                ("_MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON)", "denormals-are-zero on"),
                ("feenableexcept(FE_INVALID)", "floating-point traps on"),
            ]
        ),
    ],
)
def test_a_change_fails_its_own_case_alone(opspec, statement, words):
    outcome = run_c(opspec, statement)
    assert outcome.verdicts == [("fail", "unexpected_error"), ("pass", None)], outcome.output
    assert words in outcome.results[0]["message"]


def test_a_mode_that_is_put_back_and_a_raised_flag_are_fine(opspec):
    statement = "fesetround(FE_UPWARD), feraiseexcept(FE_INEXACT), fesetround(FE_TONEAREST)"
    assert run_c(opspec, statement).verdicts == [("pass", None)] * 2


def test_a_mode_from_loading_is_the_one_that_the_kernels_are_judged_in(opspec):
    loading = "__attribute__((constructor)) static void load(void) { fesetround(FE_DOWNWARD); }"
    outcome = run_c(opspec, "", loading)
    assert outcome.verdicts == [("pass", None), ("fail", "mismatch")]
    assert "set downward since it was loaded" in outcome.results[1]["message"]


def test_the_host_code_of_a_cuda_kernel(opspec):
    source = (KERNELS % "fesetround(FE_UPWARD)").replace("COPY", "//")
    outcome = run(opspec, "mine.cu", source.replace("#ifdef __x86_64__", "#if 0"), "--emulate")
    assert "the kernel left the rounding mode set upward" in outcome.results[0]["message"]


@on_x86
def test_a_python_kernel(opspec):
    kernels = """
        import ctypes

        def identity(x):
            ctypes.CDLL("libm.so.6").fesetround(0x400)
            return x.copy()

        def add(a, b):
            return a + b
    """
    outcome = run(opspec, "mine.py", kernels)
    assert outcome.verdicts == [("fail", "unexpected_error"), ("pass", None)], outcome.output
    assert "the rounding mode set downward" in outcome.results[0]["message"]


@pytest.mark.parametrize(
    ("threads", "verdict"), [("1", ("pass", None)), ("!me", ("fail", "unexpected_error"))]
)
def test_the_threads_of_openmp(opspec, threads, verdict):
    """Either all threads put the mode back, or only the calling one does."""
    statement = f"""
        _Pragma("omp parallel num_threads(3)") {{
            int me = omp_get_thread_num();
            fesetround(FE_UPWARD);
            if ({threads})
                fesetround(FE_TONEAREST);
        }}
    """
    source = "#include <omp.h>\n" + (KERNELS % statement).replace("COPY", "memcpy") + ADD
    opspec.env["CFLAGS"] = "-fopenmp"
    outcome = run(opspec, "mine.c", source)
    assert outcome.verdicts == [verdict, ("pass", None)], outcome.output
