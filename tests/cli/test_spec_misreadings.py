"""What could mean two things is refused, with its place and the way to write it."""

import pytest

RELU = "op: relu\nimplementations: cpu\n"
X = "inputs: {x: {shape: [3]}}\n"
CUSTOM = "op: custom.f\nbaseline: mine\ntolerance: exact\noutputs: {y: {shape: [3]}}\n" + X
PLUGIN = 'OPTIONS = ("fast",)\ndef f(x, **attrs): return x\ndef relu(x): return x\n'
NO_SEPARATORS = "without separators"


def check(opspec, spec, *flags):
    plugin = opspec.write("mine.py", PLUGIN)
    wants_plugin = "mine" in spec or "fast" in spec
    return opspec(
        "check", opspec.write("s.yaml", spec), *flags, *["--plugin", plugin] * wants_plugin
    )


def assert_refused(outcome, name, text, culprit, fix):
    before = text[: text.rindex(culprit)].split("\n")
    assert outcome.code == 2, outcome.output
    assert f"{name}:{len(before)}:{len(before[-1]) + 1}: error: " in outcome.stderr
    assert fix in outcome.stderr


@pytest.mark.parametrize("key", ["skip", "xfail"])
@pytest.mark.parametrize("word", ["no", "NO", "oFf", "N", "0", "0.0", "None", "nUll", "''", '"no"'])
def test_a_denial_is_no_reason(opspec, key, word):
    spec = f"{RELU}{X}{key}: {word}"
    assert_refused(check(opspec, spec), "s.yaml", spec, word, "write false")


@pytest.mark.parametrize(
    ("spec", "culprit", "fix"),
    [
        (RELU + X + "xfail: {reason: no}", "no", "write false"),
        (RELU + X + "skip: $s\nmatrix: {s: [yes, no]}", "no", "write false"),
        (RELU + X + "matrix: {n: [2]}\nskip: $(n % 2)", "$(", "write false"),
        (RELU + X + "xfail: {reason: slow, strict: OFF}", "OFF", "true or false"),
        (RELU + X + "expect: {error: no}", "no", "true or false"),
        (RELU + X + "options: {fast: off}", "off", "put it in quotes"),
        (RELU + X + "options: {fast: 1_000}", "1_000", NO_SEPARATORS),
        (CUSTOM + "attrs: {causal: No}", "No", "true or false"),
        (CUSTOM + "attrs:\n  k: 1,000", "1,000", NO_SEPARATORS),
        (CUSTOM + "attrs: {k: 010}", "010", "leading 0"),
        (CUSTOM + "attrs: {k: 2,048}", "048", NO_SEPARATORS),
        (CUSTOM + "attrs: {eps: 0,5}", "5", "decimal point"),
        (CUSTOM + "attrs: {eps:0.5}", "eps", "space after the colon"),
        (RELU + "inputs: {x: {shape: [1,000]}}", "000", NO_SEPARATORS),
        (RELU + "inputs: {x: {shape: [4, 1, 024]}}", "024", NO_SEPARATORS),
        (RELU + "inputs: {x: {shape: [4,096]}}", "096", NO_SEPARATORS),
        (RELU + "inputs: {x: {shape: [1.000]}}", "1.000", NO_SEPARATORS),
        (RELU + "inputs: {x: {shape: [1_000]}}", "1_000", NO_SEPARATORS),
        (RELU + "inputs: {x: {shape: [010]}}", "010", "leading 0"),
        (RELU + "inputs: {x: {values: [-012]}}", "-012", "leading 0"),
        (RELU + "inputs: {x: {values: [12,000.5]}}", "000.5", NO_SEPARATORS),
        (RELU + "inputs: {x: {values: [0,05]}}", "05", "decimal point"),
        (RELU + X + "seed: $n\nmatrix: {n: [7, 65,000]}", "000", NO_SEPARATORS),
        (RELU + X + "seed: $n\nmatrix: {n: [512, 16,384, 32,768]}", "384", "after every comma"),
        (RELU + "inputs: {x: {values: [-1,250.5, 3]}}", "250.5", NO_SEPARATORS),
        (RELU + X + "rules: [{when: {impl: }, skip: slow}]", "impl", "has no value"),
        (RELU + X + "rules:\n- when: {op: relu}\n  where:\n  skip: slow", "where", "has no value"),
        (RELU + X + "seed: $n\nmatrix: {n: [1, 2]}\nexclude: [{n: }]", "n: }", "has no value"),
        (RELU + X + "skip: $s\nmatrix: {s: [true, false]}\nexclude: [{s: no}]", "no", "false"),
    ],
)
def test_an_ambiguous_spelling(opspec, spec, culprit, fix):
    assert_refused(check(opspec, spec), "s.yaml", spec, culprit, fix)


@pytest.mark.parametrize(
    ("rule", "culprit", "fix"),
    [
        ("{when: {op: relu}, xfail: no}", "no", "write false"),
        ("{when: {n: [1,000]}, skip: slow}", "000", NO_SEPARATORS),
        ("{when: {dtype: }, skip: slow}", "dtype", "has no value"),
        ("{when: {n: 1_000}, skip: slow}", "1_000", NO_SEPARATORS),
    ],
)
def test_the_same_in_a_file_of_rules(opspec, rule, culprit, fix):
    rules = f"# mine\n- {rule}"
    spec = RELU + X + "seed: $n\nmatrix: {n: [1, 1000]}"
    outcome = check(opspec, spec, "--rules", opspec.write("r.yaml", rules))
    assert_refused(outcome, "r.yaml", rules, culprit, fix)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("skip: FALSE", "pass"),
        ("skip: ~", "pass"),
        ("skip: yes", "skip"),
        ("skip: no kernel yet", "skip"),
        ("seed: 007", "pass"),
        ("seed: $n\nmatrix: {n: [1,0,100]}", "pass"),
        ("seed: $n\nmatrix: {n: [1,3,224, 225]}", "pass"),
        ("seed: $n\nmatrix: {n: [64,128,\n  256,512]}", "pass"),
        ("rules: [{when: {impl: []}, skip: slow}]", "pass"),
        ("tags: [001,002, no, off]", "pass"),
    ],
)
def test_what_has_one_meaning_keeps_it(opspec, line, status):
    outcome = opspec.run_spec(RELU + X + line)
    assert {result["status"] for result in outcome.results} == {status}


def test_quotes_make_text(opspec):
    kernel = """
        OPTIONS = "fast"
        def relu(x, options):
            raise NotImplementedError(repr(options["fast"]))
    """
    spec = "op: relu\n" + X + 'options: {fast: "off"}'
    outcome = opspec.run_spec(spec, "--plugin", opspec.write("mine.py", kernel), "--impl", "mine")
    assert outcome.result["message"] == "'off'"
