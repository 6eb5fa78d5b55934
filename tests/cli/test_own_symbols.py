"""A plug-in's own definitions win over libc's and libm's, as they do in an executable."""

import subprocess

import pytest

from harness import ROOT

SPEC = "{op: tanh, inputs: {x: {values: [1, 2]}}, expect: {outputs: {y: [8, 9]}}, baseline: none}"

# No tanh gives these values, so the case passes only if all three names are the plug-in's.
OWN = """
    float y1;
    float tanhf(float x) { return x + y1; }
    void step(float by) { y1 = by; }
"""
KERNEL = """
    #include <opspec/kernel.h>
    float tanhf(float x);
    void step(float by);
    float (*const volatile chosen)(float) = tanhf;
    OPSPEC_KERNEL(tanh, .dtypes = OPSPEC_F32) {
        const float *x = call->in[0]->data;
        float *y = call->out[0]->data;
        step(7);
        y[0] = tanhf(x[0]);
        y[1] = chosen(x[1]);
        return OPSPEC_OK;
    }
"""
CONSTRUCTOR = "__attribute__((constructor)) static void begin(void) { tanhf(0); }"


def build(opspec, name, source, *flags):
    include = f"-I{ROOT / 'runner/include'}"
    command = ["cc", "-w", "-fno-builtin", "-shared", "-fPIC", include, "-o", name]
    subprocess.run(
        [*command, opspec.write("source.c", source), *flags], cwd=opspec.folder, check=True
    )
    return name


def run(opspec, plugin, *flags, **env):
    return opspec.run_spec(SPEC, "--plugin", plugin, "--impl", "mine", *flags, env=env)


def test_in_a_source_file(opspec):
    plugin = opspec.write("mine.c", OWN + KERNEL + CONSTRUCTOR)
    assert run(opspec, plugin, CFLAGS="-w -fno-builtin").code == 0


def test_in_an_emulated_cuda_file(opspec):
    source = """
        #include <opspec/kernel.h>
        extern "C" __attribute__((noipa)) float advance(float x) { return x + 7; }
        __global__ void add(const float *x, float *y) { y[threadIdx.x] = advance(x[threadIdx.x]); }
        __attribute__((constructor)) static void begin() { advance(0); }
        OPSPEC_KERNEL(tanh, .dtypes = OPSPEC_F32) {
            add<<<1, 2>>>((const float *)call->in[0]->data, (float *)call->out[0]->data);
            return OPSPEC_OK;
        }
    """
    assert run(opspec, opspec.write("mine.cu", source), "--emulate").code == 0


@pytest.mark.parametrize("flags", [[], ["-Wl,-z,now,-z,relro"], ["-fno-plt"]])
def test_in_a_built_library(opspec, flags):
    assert run(opspec, build(opspec, "mine.so", OWN + KERNEL, *flags)).code == 0


def test_in_a_library_that_the_plugin_needs(opspec):
    library = opspec.folder / build(opspec, "libown.so", OWN)
    assert run(opspec, build(opspec, "mine.so", KERNEL, library)).code == 0


def test_a_library_whose_constructors_had_the_wrong_ones_is_refused(opspec):
    source = OWN + KERNEL + CONSTRUCTOR
    outcome = run(opspec, build(opspec, "mine.so", source))
    assert outcome.code == 2
    assert 'its own "' in outcome.stderr and "-Wl,-Bsymbolic" in outcome.stderr
    assert run(opspec, build(opspec, "mine.so", source, "-Wl,-Bsymbolic")).code == 0
