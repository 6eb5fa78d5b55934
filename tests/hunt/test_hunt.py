"""`opspec hunt`. A hunt for a fault ends when it is found, so its long time limit costs nothing."""

import re
import signal
import time

import pytest
import yaml

from harness import ROOT

RELU = "{op: relu, implementations: [], inputs: {x: {shape: [3, 17]}}}"
KERNEL = """
    #include <opspec/kernel.h>
    #include <stdlib.h>
    OPSPEC_KERNEL(relu, .dtypes = OPSPEC_F32, .takes = OPSPEC_STRIDED | OPSPEC_INPLACE) {
        const opspec_tensor *x = call->in[0], *y = call->out[0];
        __attribute__((unused)) static int64_t first_count;
        __attribute__((unused)) int threads = atoi(getenv("OMP_NUM_THREADS"));
        first_count = first_count ? first_count : x->count;
        START;
        for (int64_t i = 0; i < x->count; i++) {
            int64_t index[] = {i / x->shape[1], i % x->shape[1]};
            int64_t from = opspec_offset(x, index);
            float value = ((const float *)x->data)[from];
            ((float *)y->data)[opspec_offset(y, index)] = (value < 0 ? 0 : value) + (WRONG);
        }
        return OPSPEC_OK;
    }
"""


def kernel(opspec, wrong="0", start=""):
    source = KERNEL.replace("WRONG", wrong).replace("START", start)
    return ("--plugin", opspec.write("mine.c", source))


def hunt(opspec, spec, *flags):
    return opspec("hunt", opspec.write("spec.yaml", spec), "-j", 1, *flags)


def found(opspec):
    paths = sorted((opspec.folder / "findings").glob("*"))
    return [list(yaml.safe_load_all(path.read_text())) for path in paths]


def find(opspec, spec, *flags):
    """The documents of the one spec that a hunt writes, which must fail by itself."""
    outcome = hunt(opspec, spec, *flags, "--fail-fast", "--for", 100)
    assert outcome.code == 1, outcome.output
    assert "1 pass" in outcome.stdout
    assert opspec.run("findings", *flags).code == 1
    [documents] = found(opspec)
    return documents


def test_the_manuals_example(opspec):
    for text, name in re.findall(
        r"```\w+\n((?:#|//) (\S+)\n.*?)```", (ROOT / "docs/hunt.md").read_text(), re.S
    ):
        opspec.write(name, text)
    [case] = find(opspec, (opspec.folder / "relu.yaml").read_text(), "--plugin", "mine.c")
    rows, columns = case["inputs"]["x"]["shape"]
    assert 2**16 <= rows * columns < 2**17
    assert (opspec.folder / "findings/relu-mine-mismatch.yaml").stat().st_size < 500


def test_an_empty_axis(opspec):
    [case] = find(opspec, RELU, *kernel(opspec, start="if (!x->count) abort()"))
    assert sorted(case["inputs"]["x"]["shape"]) in ([0, 0], [0, 1])
    assert opspec.run("findings", *kernel(opspec)).code == 0


def test_an_offset_past_2_to_the_32(opspec):
    [case] = find(opspec, RELU, *kernel(opspec, "from >> 32 > 0"), "--max-memory", "100M")
    assert max(case["inputs"]["x"]["layout"]["strides"]) > 2**20


def test_a_call_in_place(opspec):
    [case] = find(opspec, RELU, *kernel(opspec, "x->data == y->data"))
    assert case["outputs"]["y"]["write"] == {"inplace": "x"}
    assert case["expect"]["outputs"]["y"] == [max(case["inputs"]["x"]["values"][0], 0)]


@pytest.mark.parametrize("names", ["out", "out, write"])
def test_a_python_function_is_called_in_place_only_if_it_names_write(opspec, names):
    source = f"""
        def relu(x, {names}):
            if "add" in {{locals().get("write")}}:
                raise NotImplementedError
            out[...] = 0
            out += x.clip(0)
    """
    flags = ("--plugin", opspec.write("mine.py", source))
    if "write" in names:
        assert find(opspec, RELU, *flags)[0]["outputs"]["y"]["write"] == {"inplace": "x"}
    else:
        assert hunt(opspec, RELU, *flags, "--for", 3).code == 0


def test_several_threads(opspec):
    [case] = find(opspec, RELU, *kernel(opspec, "threads == 7 && x->count != 51"))
    assert case["options"] == {"threads": 7}


def test_an_earlier_call(opspec):
    first, last = find(opspec, RELU, *kernel(opspec, "x->count > first_count"))
    assert last["after"] == [first["name"]]


def test_several_earlier_calls_among_declined_ones(opspec):
    start = """static int64_t sizes, last;
        if (x->count % 2 == 0) return opspec_unsupported(call, "even");
        sizes += x->count != last; last = x->count""".replace("\n", "")
    documents = find(opspec, RELU, *kernel(opspec, "sizes > 4", start))
    assert len(documents[-1]["after"]) == 4


def test_a_failure_that_comes_and_goes_gets_many_seeds(opspec):
    start = "static long calls; srandom(getpid() * 64 + calls++); int slips = random() % 16 == 0"
    flags = kernel(opspec, "slips && x->shape[0] > 8", "int getpid(void);" + start)
    *_, case = find(opspec, RELU, *flags)
    assert "seed" in case["matrix"]


def test_a_written_attribute(opspec):
    spec = "{op: leaky_relu, implementations: [], inputs: {x: {shape: [9]}}, attrs: {alpha: 0.01}}"
    source = "import numpy as np\ndef leaky_relu(x, alpha): return np.maximum(x, alpha * x)"
    [case] = find(opspec, spec, "--plugin", opspec.write("mine.py", source))
    assert case["attrs"]["alpha"] > 1


def test_a_right_kernel_is_covered_and_not_blamed(opspec):
    outcome = hunt(opspec, RELU, *kernel(opspec), "--for", 1)
    assert outcome.code == 0, outcome.output
    assert re.search(r"found 0 faults\n +[1-9]\d* cases: [1-9]\d* passed", outcome.stdout)
    assert not (opspec.folder / "findings").exists()


SUM = """
    #include <opspec/kernel.h>
    OPSPEC_KERNEL(reduce_sum, .dtypes = OPSPEC_F32) {
        if (call->in[0]->count > 1 << 20)
            return opspec_unsupported(call, "one running sum in f32 would stop growing");
        float sum = 0;
        for (int64_t i = 0; i < call->in[0]->count && i < LIMIT; i++)
            sum += ((const float *)call->in[0]->data)[i];
        *(float *)call->out[0]->data = sum;
        return OPSPEC_OK;
    }
"""


def test_a_sum_that_outgrows_a_written_tolerance_is_blamed_only_for_more_than_rounding(opspec):
    spec = """
        op: reduce_sum
        implementations: []
        inputs: {x: {shape: [2], fill: {uniform: [1, 2]}}}
        tolerance: {atol: 1e-6, rtol: 0}
    """
    flags = ("--plugin", opspec.write("mine.c", SUM.replace("LIMIT", "INT64_MAX")))
    assert hunt(opspec, spec, *flags, "--for", 1).code == 0
    opspec.write("mine.c", SUM.replace("LIMIT", "100"))
    assert find(opspec, spec, *flags)[0]["inputs"]["x"]["shape"][0] > 100


def test_a_hunt_that_judges_nothing_exits_3(opspec):
    spec = RELU.replace("shape: [3, 17]", "values: [[12345, 1]]")
    start = 'if (!x->count || *(float *)x->data != 12345) return opspec_invalid(call, "no")'
    outcome = hunt(opspec, spec, *kernel(opspec, start=start), "--for", 0.1)
    assert outcome.code == 3
    assert "the hunt judged no generated case" in outcome.stdout


EXPERTS = """
    op: custom.pick
    baseline: base
    matrix: {tokens: [3, 10]}
    inputs:
      x: {shape: [$tokens, 4]}
      table: {shape: [7, 4]}
      gain: {shape: [1, 1]}
      ids: {shape: [$tokens], dtype: i32, fill: {integers: [0, 6]}}
      starts: {shape: [3], dtype: i32, fill: {offsets: $tokens}}
"""
# It takes anything, so only the hunt's own rules protect the kernel.
CARELESS = "def pick(x, table, gain, ids, starts): return x + 1"
FUSSY = """
    import os

    def pick(x, table, gain, ids, starts):
        assert x.flags.c_contiguous
        fits = x.shape[1] == table.shape[1] and len(ids) == len(x) == starts[-1]
        if not fits or gain.shape != (1, 1) or ids.max(initial=-1) >= len(table):
            os.abort()
        print(len(x), len(table), file=open("seen", "a"))
        return x + 1
"""


def test_an_own_operator_keeps_to_what_its_cases_show(opspec):
    flags = (
        "--plugin",
        opspec.write("base.py", CARELESS),
        "--plugin",
        opspec.write("mine.py", FUSSY),
    )
    seen = opspec.folder / "seen"
    opspec.write("spec.yaml", EXPERTS)
    with opspec.start("hunt", "spec.yaml", *flags, "--for", 100) as process:
        while process.poll() is None and (
            not seen.exists() or len(set(seen.read_text().splitlines())) < 12
        ):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert found(opspec) == []
    assert len({line.split()[1] for line in seen.read_text().splitlines()}) > 1


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_hunt_keeps_what_it_found_and_replaces_nothing(opspec, how):
    flags = kernel(opspec, "x->shape[1] == 1")
    opspec.write("spec.yaml", RELU)
    mine = opspec.folder / opspec.write("findings/relu-mine-mismatch.yaml", "# mine")
    new = mine.with_stem(mine.stem + "-2")
    with opspec.start("hunt", "spec.yaml", *flags, "--for", 100, "-j", 1) as process:
        while process.poll() is None and not (new.exists() and new.stat().st_size):
            time.sleep(0.02)
        process.send_signal(how)
    assert mine.read_text() == "# mine"
    assert opspec.run(new, *flags).code == 1


def test_the_findings_are_in_the_report(opspec):
    flags = kernel(opspec, "x->shape[1] == 1")
    opspec.write("spec.yaml", RELU)
    outcome = opspec("hunt", "spec.yaml", *flags, "--fail-fast", "--json", "-", "-o", "a b")
    written, finding = yaml.safe_load(outcome.stdout)["results"]
    assert (written["status"], finding["status"]) == ("pass", "fail")
    assert finding["rerun"].endswith("run 'a b/relu-mine-mismatch.yaml' --plugin mine.c")


ADD = """
    def add(a, b):
        if not ({is_usual}):
            return a.ravel()[:0]
        return a + b + ({is_wrong})
"""


@pytest.mark.parametrize(
    ("a", "b", "is_usual"),
    [
        ([3, 17], [3, 17], "a.shape == b.shape"),
        ([1, 17], [1, 17], "a.shape == b.shape"),
        ([5, 5], [5], "a.shape[1:] == b.shape"),
        ([3, 17], [1, 17], "b.shape == (1, a.shape[1])"),
    ],
)
def test_a_kernel_is_not_blamed_for_broadcasting_that_no_case_shows(opspec, a, b, is_usual):
    spec = f"{{op: add, implementations: [], inputs: {{a: {{shape: {a}}}, b: {{shape: {b}}}}}}}"
    source = ADD.format(is_usual=is_usual, is_wrong="len(a) > 100 and a.shape[1] > 0")
    [case] = find(opspec, spec, "--plugin", opspec.write("mine.py", source))
    assert case["inputs"]["a"]["shape"][0] > 100
    opspec.write("mine.py", ADD.format(is_usual=is_usual, is_wrong="False"))
    assert opspec.run("findings", "--plugin", "mine.py").code == 0


def test_sizes_that_only_happen_to_be_equal_move_apart(opspec):
    spec = "{op: matmul, implementations: [], inputs: {a: {shape: [4, 4]}, b: {shape: [4, 4]}}}"
    source = "def matmul(a, b):\n    return a @ b + (len(a) == 1 < len(b))"
    [case] = find(opspec, spec, "--plugin", opspec.write("mine.py", source))
    assert case["inputs"]["a"]["shape"] == [1, 2]


@pytest.mark.parametrize("folder", ["spec.yaml", "spec.yaml/new/found"])
def test_a_folder_that_cannot_be_made_is_refused_at_once(opspec, folder):
    outcome = hunt(opspec, RELU, *kernel(opspec), "-o", folder)
    assert (outcome.code, outcome.stdout) == (2, "")
    assert f"cannot write into {folder}: Not a directory" in outcome.stderr
