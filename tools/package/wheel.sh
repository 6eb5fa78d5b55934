#!/usr/bin/env bash
# wheel.sh FOLDER [MESON_OPTION...]: builds a manylinux wheel from scratch, makes it all that
# FOLDER/dist holds, and prints its path.
# It needs a python on PATH that has meson-python, auditwheel and wheel.
set -euo pipefail
shopt -s nullglob

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
dist=$(realpath -m "$1")/dist
shift

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

python -m pip wheel --verbose --no-deps --no-build-isolation \
    "${@/#/--config-settings=setup-args=}" "$root" >&2
python -m wheel unpack opspec-*.whl >&2
tree=$(echo opspec-*/)
home=${tree}opspec/home
metadata=$(echo "$tree"*.dist-info)

# It is loaded by name, so auditwheel would miss it. It has a folder of its own, since plug-ins
# search the program's run path too, and must not find oneDNN's OpenMP there.
install -D -m 644 -t "$home/openblas" \
    "/usr/lib/$(cc -print-multiarch)/openblas-pthread/libopenblas.so.0"

# Of a run path, only what starts from the binary's own folder means anything on another machine.
while read -r binary; do
    strip --strip-debug "$binary"
    run_path=$(patchelf --print-rpath "$binary" | tr : '\n' | sed '/^\//d' | paste -s -d :)
    if [[ $run_path ]]; then patchelf --set-rpath "$run_path" "$binary"; else patchelf --remove-rpath "$binary"; fi
done < <(find "$home" -type f \( -name opspec -o -name '*.so' \))

# The notices of the libraries that the wheel holds.
for package in libbz2-1.0 libcjson-dev libgfortran5 libopenblas0-pthread libpcre2-dev \
    librandom123-dev libutf8proc-dev libxxhash-dev libyaml-dev libzip-dev openssl; do
    install -D -m 644 "/usr/share/doc/$package/copyright" "$metadata/licenses/${package%-dev}"
done

# Nothing in it uses Python's C interface, so one wheel serves every version.
sed -i -E 's/^Tag: [^-]+-[^-]+-/Tag: py3-none-/' "$metadata/WHEEL"

# The fetched oneDNN brings its own C++ runtime, which is newer than most systems'. auditwheel
# would demand as new a one of the system, so those libraries stay out of its sight.
excluded=('libcudnn*' 'libcublas*' 'libcusparse*')
if [[ -d $home/lib ]]; then
    mv "$home/lib" onednn
    excluded+=('libdnnl*')
fi
mkdir packed
python -m wheel pack "$tree" --dest-dir packed >&2
python -m auditwheel repair --only-plat "${excluded[@]/#/--exclude=}" packed/*.whl >&2
rm -r "$tree"
python -m wheel unpack wheelhouse/*.whl >&2
if [[ -d onednn ]]; then
    strip --strip-debug onednn/*
    mv onednn "$home/lib"
    cp -r "$root/.deps/onednn/share/doc/dnnl" "$metadata/licenses/onednn"
fi

rm -rf "$dist"
mkdir -p "$dist"
python -m wheel pack "$tree" --dest-dir "$dist" >&2
echo "$dist"/*.whl
