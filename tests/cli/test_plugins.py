"""Loading C plug-ins, and what they are and are not handed."""

import subprocess

import pytest

from harness import ROOT

SPEC = "{op: relu, implementations: [cpu], inputs: {x: {shape: [3, 5]}}}"
UNCHECKED = "NOT CHECKED: nothing was checked on mine, which --plugin requires"
RELU = """
    #include <opspec/kernel.h>
    #ifndef FLOOR
    #define FLOOR 0
    #endif
    OPSPEC_KERNEL(relu, .dtypes = OPSPEC_F32) {
        const float *x = call->in[0]->data;
        float *y = call->out[0]->data;
        for (int64_t i = 0; i < call->in[0]->count; i++)
            y[i] = x[i] < 0 ? FLOOR : x[i];
        return OPSPEC_OK;
    }
"""


def test_a_shared_library_joins_the_specs_implementations(opspec):
    source = opspec.write("mine.c", RELU)
    include = ROOT / "runner" / "include"
    command = ["cc", "-shared", "-fPIC", f"-I{include}", source, "-o", "mine.so"]
    subprocess.run(command, cwd=opspec.folder, check=True)
    outcome = opspec.run_spec(SPEC, "--plugin", "mine.so")
    assert [(r["impl"], r["status"]) for r in outcome.results] == [
        ("cpu", "pass"),
        ("mine", "pass"),
    ]


def test_the_cache_is_reused_until_an_included_file_changes(opspec):
    env = {"XDG_CACHE_HOME": str(opspec.folder / "cache")}
    plugin = opspec.write("it's mine.c", '#include "floor.h"\n' + RELU)

    def run(floor):
        opspec.write("floor.h", f"#define FLOOR {floor}\n")
        code = opspec.run_spec(SPEC, "--plugin", plugin, env=env).code
        return code, {path.stat().st_ino for path in opspec.folder.glob("cache/opspec/*")}

    first = run(0)
    assert first[0] == 0
    assert run(0) == first
    assert run(1)[0] == 1


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("int broken(", "does not compile"),
        ("int nothing;", "defines no operator"),
        (RELU.replace("(relu", "(rleu"), 'did you mean "relu"?'),
        (RELU.replace("(relu", "(rleu") + "OPSPEC_KERNEL(sum) { return 0; }", '"relu"?'),
        (RELU.replace("(relu", "(all_my_own"), "no custom one of these specs"),
        (
            RELU.replace("#ifndef", "#undef OPSPEC_ABI\n#define OPSPEC_ABI 99\n#ifndef"),
            "ABI version 99",
        ),
        ("float lost(void);\n#define FLOOR lost()\n" + RELU, "undefined symbol: lost"),
        ("float lost(void);\n#define FLOOR lost()\n" + RELU, "in LDFLAGS"),
        (RELU.replace("return OPSPEC_OK;", ""), "return-type"),
        (RELU + "__attribute__((constructor)) void die(void) { __builtin_abort(); }", "SIGABRT"),
    ],
)
def test_a_bad_plugin_stops_the_run(opspec, source, words):
    outcome = opspec.run_spec(SPEC, "--plugin", opspec.write("mine.c", source))
    assert (outcome.code, outcome.report) == (2, None)
    assert words in outcome.stderr


def test_a_plugin_may_hold_custom_operators_for_other_specs(opspec):
    plugin = opspec.write("mine.c", RELU + "OPSPEC_KERNEL(relu7) { return 0; }")
    assert opspec.run_spec(SPEC, "--plugin", plugin).code == 0


def test_a_plugin_cannot_take_a_builtin_name(opspec):
    outcome = opspec.run_spec(SPEC, "--plugin", opspec.write("cpu.c", RELU))
    assert outcome.code == 2
    assert "the name cpu is taken" in outcome.stderr


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("dtype: f16", "f16"),
        ("direction: backward", "backward"),
        ("outputs: {y: {layout: strided}}", "OPSPEC_STRIDED"),
        ("outputs: {y: {layout: aB4b}}", "OPSPEC_BLOCKED"),
        ("outputs: {y: {layout: unaligned}}", "OPSPEC_UNALIGNED"),
        ("outputs: {y: {write: add}}", "OPSPEC_WRITE_ADD"),
        ("outputs: {y: {write: inplace}}", "OPSPEC_INPLACE"),
        ("post: [{op: relu}]", "OPSPEC_POST"),
    ],
)
def test_what_a_kernel_does_not_declare_is_unsupported(opspec, keys, words):
    spec = f"{SPEC[:-1]}, {keys}}}"
    outcome = opspec.run_spec(spec, "--plugin", opspec.write("mine.c", RELU), "--impl", "mine")
    assert outcome.verdicts == [("skip", "unsupported")]
    assert words in outcome.result["message"]


def test_a_kernel_is_found_when_its_symbol_ends_another(opspec):
    """The linker then stores the name only inside the longer one."""
    source = """
        #include <opspec/kernel.h>
        int longer_opspec_kernel_relu;
        OPSPEC_KERNEL(relu, .dtypes = OPSPEC_F32) { return opspec_unsupported(call, "found"); }
    """
    plugin = opspec.write("mine.c", source)
    spec = "{op: relu, inputs: {x: {shape: [1]}}}"
    assert opspec.run_spec(spec, "--plugin", plugin, "--impl", "mine").result["message"] == "found"


@pytest.mark.parametrize(
    ("keys", "last_line", "reason"),
    [
        ("op: relu", "PASSED: 2 pass in", ""),
        ("op: relu, baseline: mine", "PASSED: 1 pass in", ""),
        ("op: identity", f"{UNCHECKED}; 1 pass in", ""),
        (
            "op: relu, dtype: f64",
            f"{UNCHECKED}; 1 pass, 1 skip",
            "mine: 1 skip (1 unsupported)\n    the kernel does not take f64\n",
        ),
    ],
)
def test_the_last_line_names_a_plugin_that_checked_nothing(opspec, keys, last_line, reason):
    outcome = opspec.run_spec(
        SPEC.replace("op: relu", keys), "--plugin", opspec.write("mine.c", RELU)
    )
    assert outcome.code == (3 if UNCHECKED in last_line else 0)
    assert outcome.stdout.splitlines()[-1].startswith(last_line)
    assert reason in outcome.stdout


@pytest.mark.parametrize(
    ("name", "meant"),
    [("softmax_f32", "softmax"), ("softmax_bwd_avx2", "softmax_backward"), ("softmax_top", None)],
)
def test_an_operators_name_with_a_suffix_is_refused(opspec, name, meant):
    plugin = opspec.write("mine.c", RELU + f"OPSPEC_KERNEL({name}) {{ return 0; }}")
    other = SPEC.replace("relu", "softmax, matrix: {d: [forward, backward]}, direction: $d")
    outcome = opspec("check", opspec.write("s.yaml", f"{SPEC}\n---\n{other}"), "--plugin", plugin)
    assert outcome.code == (2 if meant else 0)
    assert not meant or f'did you mean "{meant}"?' in outcome.stderr
