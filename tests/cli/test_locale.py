"""A locale with a decimal comma changes nothing, whoever switches to it."""

import subprocess

import pytest

NAME = "comma.ASCII"

SPEC = """
    op: leaky_relu
    inputs: {x: {values: [-1.5, 2.25]}}
    attrs: {alpha: 0.25}
    tolerance: {atol: 0.5e-6}
    cases:
      - expect: {outputs: {y: [-0.375, 2.25]}}
      - inputs: {x: {values: [-1.5, 1000.5]}}
"""

# Each is wrong by 0.5 above 1000, so that a message holds numbers too.
PLUGINS = {
    "mine.py": """
        import locale
        import numpy as np

        locale.setlocale(locale.LC_ALL, "")
        assert locale.str(0.5) == "0,5"

        def leaky_relu(x, *, alpha):
            assert locale.str(0.5) == "0,5"
            return np.where(x > 0, x, x * alpha) + (x > 1000) * np.float32(0.5)
    """,
    "mine.c": """
        #include <locale.h>
        #include <opspec/kernel.h>

        OPSPEC_KERNEL(leaky_relu, .dtypes = OPSPEC_F32) {
            if (!setlocale(LC_ALL, "") || *localeconv()->decimal_point != ',')
                return opspec_refuse(call, OPSPEC_FAILED, "the locale has no comma");
            const float *x = call->in[0]->data;
            float *y = call->out[0]->data, alpha = (float)opspec_real(call, "alpha");
            for (int64_t i = 0; i < call->in[0]->count; i++)
                y[i] = (x[i] > 0 ? x[i] : x[i] * alpha) + (x[i] > 1000 ? 0.5f : 0);
            return OPSPEC_OK;
        }
    """,
}


@pytest.fixture(scope="module")
def comma(tmp_path_factory):
    """The environment of a locale that is compiled here, since few machines have one."""
    folder = tmp_path_factory.mktemp("locale")
    characters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    (folder / "charmap").write_text(f"<code_set_name> ASCII\nCHARMAP\n{characters}END CHARMAP\n")
    (folder / "source").write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    )
    # It exits with 1 for the categories that are left out.
    subprocess.run(["localedef", "-c", "-f", "charmap", "-i", "source", f"./{NAME}"], cwd=folder)
    assert (folder / NAME / "LC_NUMERIC").exists()
    return {"LOCPATH": str(folder), "LC_NUMERIC": NAME, "LC_ALL": "", "LANG": "C"}


@pytest.mark.parametrize("name", PLUGINS)
def test_a_plugin_may_switch_to_a_decimal_comma(opspec, comma, name):
    opspec.write(name, PLUGINS[name])
    outcome = opspec.run_spec(SPEC, "--plugin", name, "--impl", "mine", "-j1", env=comma)
    assert outcome.verdicts == [("pass", None), ("fail", "mismatch")], outcome.output
    assert "1000.5" in outcome.results[1]["message"]
    assert outcome.results[1]["worst"] == pytest.approx(1e6, rel=1e-3)
