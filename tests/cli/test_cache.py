"""The cache of compiled plug-ins never has an old or a damaged kernel tested."""

import os
import subprocess

import pytest

SPEC = "{op: neg, inputs: {x: {shape: [6]}}}"
NEG = """
    #include <opspec/kernel.h>
    extern const int sign;
    OPSPEC_KERNEL(neg, .dtypes = OPSPEC_F32) {
        const float *x = call->in[0]->data;
        for (int64_t i = 0; i < call->in[0]->count; i++)
            ((float *)call->out[0]->data)[i] = sign * x[i];
        return OPSPEC_OK;
    }
"""
WHOLE = NEG + "const int sign = -1;"


def run(opspec, source, **env):
    flags = "--plugin", opspec.write("mine.c", source), "--impl", "mine"
    cache = {"XDG_CACHE_HOME": str(opspec.folder / "cache")}
    return opspec.run_spec(SPEC, *flags, env=cache | env)


def shell(opspec, command):
    subprocess.run(command, shell=True, cwd=opspec.folder, check=True)


@pytest.mark.parametrize(
    "env",
    [
        {"CFLAGS": "sign.o"},
        {"CFLAGS": "@flags"},
        {"CFLAGS": "-Wl,sign.o"},
        {"LDFLAGS": "-L. -lsign"},
        {"CC": "cc sign.o"},
        {"CC": "./wrapper"},
    ],
    ids=str,
)
def test_a_changed_object_is_linked_anew(opspec, env):
    opspec.write("flags", "sign.o")
    (opspec.folder / opspec.write("wrapper", '#!/bin/sh\nexec cc "$@" sign.o\n')).chmod(0o755)
    codes = []
    for sign in -1, 1, -1:
        opspec.write("sign.c", f"const int sign = {sign};")
        shell(opspec, "cc -fPIC -c sign.c && ar rc libsign.a sign.o")
        codes.append(run(opspec, NEG, **env).code)
    assert codes == [0, 1, 0]


def test_a_file_that_the_assembler_reads_counts(opspec):
    source = NEG + r'__asm__(".data\n.globl sign\nsign: .incbin \"sign.bin\"\n.text");'
    for sign, code in (-1, 0), (1, 1):
        opspec.write("sign.bin", sign.to_bytes(4, "little", signed=True))
        assert run(opspec, source).code == code


def test_a_changed_compiler_compiles_anew(opspec):
    """It differs only in what it links, so its preprocessor's output stays the same."""
    driver = """
        #include <unistd.h>
        int main(int count, char **words) {
            char *all[99] = {"cc", "-w", OBJECT};
            for (int i = 1; i < count; i++)
                all[i + 2] = words[i];
            return execvp("cc", all);
        }
    """
    opspec.write("driver.c", driver)
    for name, sign, code in ("right", -1, 0), ("wrong", 1, 1):
        opspec.write(f"{name}.c", f"const int sign = {sign};")
        shell(opspec, f"cc -fPIC -c {name}.c && cc '-DOBJECT=\"{name}.o\"' driver.c -o driver")
        assert run(opspec, NEG, CC="./driver").code == code


def test_plain_flags_keep_the_cache_in_use(opspec):
    files = []
    for _ in range(2):
        assert run(opspec, WHOLE, CFLAGS="-O1 -DN=2 -I. -Wall -fno-math-errno").code == 0
        files.append([path.stat().st_mtime_ns for path in opspec.folder.glob("cache/opspec/*")])
    assert files[0] == files[1] and len(files[0]) == 1


@pytest.mark.parametrize("damage", ["empty", "cut", "bit"])
def test_a_damaged_library_is_built_again(opspec, damage):
    run(opspec, WHOLE)
    [library] = opspec.folder.glob("cache/opspec/*")
    old = library.read_bytes()
    damaged = {"empty": b"", "cut": old[:5000], "bit": old[:-1] + bytes([old[-1] ^ 1])}[damage]
    library.write_bytes(damaged)
    assert run(opspec, WHOLE).code == 0
    assert damaged not in [path.read_bytes() for path in opspec.folder.glob("cache/opspec/*")]


@pytest.mark.parametrize("home", ["/proc/self", "/dev/null", ""])
def test_a_home_that_cannot_be_written_is_no_obstacle(opspec, home):
    env = {"HOME": home, "XDG_CACHE_HOME": "", "TMPDIR": str(opspec.folder)}
    assert run(opspec, WHOLE, **env).code == 0
    (opspec.folder / f"opspec-{os.geteuid()}").chmod(0o777)
    outcome = run(opspec, WHOLE, **env)
    assert outcome.code == 2 and "set XDG_CACHE_HOME" in outcome.stderr
