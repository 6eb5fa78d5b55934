#!/usr/bin/env bash
# try_pip.sh PIP_ARGUMENT...: installs opspec into a new environment outside the checkout, and uses
# it there. It takes a wheel, a folder or a git URL.
set -euo pipefail
shopt -s nullglob
trap 'echo "try_pip: failed at: $BASH_COMMAND" >&2' ERR

journey=$(realpath "$(dirname "${BASH_SOURCE[0]}")")/journey.sh
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
unset OPSPEC OPSPEC_PYTHON LD_LIBRARY_PATH PYTHONPATH
export XDG_CACHE_HOME=$work/cache

python3 -m venv "$work/venv"
"$work/venv/bin/python" -m pip install -q "$@"
cd "$work"

# Only the command goes on PATH, so that it must find its Python by itself.
mkdir bin
ln -s "$work/venv/bin/opspec" bin/
PATH=$work/bin:$PATH
home=$(opspec path home)
[[ $home == "$work"/venv/* && $(opspec path) != *missing* ]]
[[ -f $home/../py.typed ]]

steps=(specs python c)
if [[ -f $home/ops/backends/onednn/onednn.so ]]; then steps+=(onednn); fi
if [[ -f $home/ops/backends/cuda_emu/cuda_emu.so ]]; then steps+=(emulated); fi
"$journey" "${steps[@]}"
grep -q ' opspec run relu.yaml\| opspec run .*softmax' caught.txt

cat >where.py <<END
import sys

def relu(x):
    assert sys.prefix == "$work/venv"
    return x.clip(min=0)
END
venv/bin/python -m opspec run relu.yaml --plugin where.py --impl where -q
[[ $(OPSPEC_PYTHON=/no/python opspec impls) == *"/no/python cannot be run"* ]]

cat >test_check.py <<'END'
import numpy as np
import opspec
import pytest

def test_a_right_kernel_passes_and_a_wrong_one_fails():
    x = np.linspace(-3, 3, 67, dtype=np.float32)
    opspec.check(lambda x: x + x, lambda x: 2 * x, x)
    with pytest.raises(opspec.Failure):
        opspec.check(lambda x: 2.01 * x, lambda x: 2 * x, x)
END
venv/bin/python -m pip install -q pytest
venv/bin/python -m pytest -q test_check.py relu.yaml \
    --opspec-plugin where.py --opspec-impl where --opspec-json all.json
grep -q "@where" all.json
grep -q "forward@kernel" all.json

[[ $1 == *.whl ]] || exit 0

# The loader's own account of a run, in which a product is large enough for OpenBLAS.
echo '{op: matmul, inputs: {a: {shape: [200, 200]}, b: {shape: [200, 200]}}}' >product.yaml
LD_DEBUG=libs LD_DEBUG_OUTPUT=$work/loaded "$home/opspec" run product.yaml --impl cpu,onednn -q
loaded=$(sed -n 's/.*calling init: //p' loaded.* && ldd "$home"/ops/backends/{cpu,cuda_emu,python}/*.so |
    awk '$2 == "=>" { print $3 }')
[[ $loaded == *"$home/openblas/libopenblas"* ]]
manylinux='/(ld-linux.*|lib(c|dl|gcc_s|m|mvec|pthread|rt|z))\.so'
if grep -v "^$work/" <<<"$loaded" | grep -Ev "$manylinux"; then
    echo "try_pip: the wheel takes those libraries from this system" >&2
    exit 1
fi
