#!/usr/bin/env bash
# compile.sh SOURCE LIBRARY builds a .cu plug-in for the emulator. Without LIBRARY, it prints all
# that the result depends on, as runner/cli/compile.c describes.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
read -ra compiler <<<"${CXX:-c++} -std=c++20 -O2 -g -fPIC -ffp-contract=off ${CXXFLAGS:-}"
read -ra linking <<<"${LDFLAGS:-}"

# Rewrites the two pieces of CUDA's syntax that no macro can stand for. Line numbers stay.
translate() {
    local name='[[:alpha:]_][[:alnum:]_:]*' arguments='<([^<>;]|<[^<>;]*>)*>'
    local configuration='(([^>;]|>[^>;]|>>[^>;])*)'
    "${compiler[@]}" -x c++ -E -I "$here/include" -I "$here/../cuda/include" \
        -I "$here/../../../runner/include" -include cuda_runtime.h -include opspec/cuda.h "$1" |
        LC_ALL=C sed -Ez \
            -e "s/($name(\s*$arguments)?\s*)<<<$configuration>>>/emulator_launcher([\&](auto... opspec_arguments) { \1(opspec_arguments...); }, \4)/g" \
            -e 's/extern\s+thread_local\s([^;]*)\b(\w+)\s*\[\s*\]\s*;/\1 *\2 = EmulatorDynamicShared();/g'
}

if (($# == 1)); then
    command -v "${compiler[0]}" || echo
    printf '%s\n' "${compiler[*]:1} ${linking[*]}"
    cat "$0"
    echo "${compiler[*]}"
    "${compiler[@]}" --version
    translate "$1"
else
    translate "$1" | "${compiler[@]}" -x c++-cpp-output - -x none -shared -o "$2" "${linking[@]}" \
        -Xlinker -Bsymbolic -L "$here" -lemulator -Xlinker -rpath -Xlinker "$here"
fi
