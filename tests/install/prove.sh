#!/usr/bin/env bash
# prove.sh [MESON_OPTION...]: the slow proof that the committed tree installs. It builds a clone,
# and the tarball that `meson dist` makes of that; removes both; and uses what they installed. Then
# it installs the clone's package into a bare system of this one's release, which needs root.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../..")
options=(-Dtests=disabled "$@")
plugin_steps=(c library emulated python)

if ! "${OPSPEC_PYTHON:-python3}" -c 'import numpy' 2>/dev/null; then
    echo "prove: this needs NumPy in python3, or in the interpreter that OPSPEC_PYTHON names" >&2
    exit 2
fi

work=$(mktemp -d)
system=$work/system
trap 'rm -rf --one-file-system "$work"' EXIT
cd "$work"

say() {
    printf '\nprove: %s\n' "$*"
}

# Shows a command's output only if it fails.
quietly() {
    "$@" >"$work/log" 2>&1 || { tail -n 40 "$work/log" && return 1; }
}

# build_and_install SOURCE PREFIX [MESON_OPTION...]
build_and_install() {
    if [[ -d $root/.deps/onednn ]]; then
        mkdir "$1/.deps"
        cp -a "$root/.deps/onednn/." "$1/.deps/onednn"
    fi
    quietly meson setup "$1/build" "$1" --prefix "$2" "${options[@]}" "${@:3}"
    quietly meson install -C "$1/build"
}

travel() {
    local steps=(specs "${plugin_steps[@]}")
    if [[ -d $root/.deps/onednn ]]; then steps+=(onednn); fi
    PATH=$1/bin:$PATH PKG_CONFIG_PATH=$1/share/pkgconfig XDG_CACHE_HOME=$work/cache \
        "$here/journey.sh" "${steps[@]}"
}

# The mount ends with the command, so nothing is ever left mounted.
in_system() {
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount sh -c 'mount -t proc proc "$0/proc" && exec chroot "$0" "$@"' "$system" \
        env -i -C /root HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"
}

# It gets its packages from where this system gets them.
make_system() {
    local release mirror
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt's own variable
    mirror=$(apt-get indextargets --format '$(REPO_URI)' "Release: $release" "Component: main" | sed -n 1p)
    quietly debootstrap --variant=minbase --components="$(components)" "$release" "$system" "$mirror"
    cp /etc/hosts "$system/etc/"
    cp "$here/journey.sh" opspec_*.deb "$system/root/"
    quietly in_system apt-get update
}

components() {
    if grep -qx ID=ubuntu /etc/os-release; then echo main,universe; else echo main; fi
}

say "building a clone, its package and its tarball"
git clone -q "file://$root" clone
build_and_install clone "$work/from-git"
package=$(clone/tools/package/deb.sh clone/build .)
quietly meson dist -C clone/build --no-tests
tar -xf clone/build/meson-dist/opspec-*.tar.xz
rm -rf clone
say "installed from git, with the clone gone"
travel "$work/from-git"

say "building the tarball"
mv opspec-*/ clone
build_and_install clone "$work/from-tarball" --libdir lib64
rm -rf clone
mv from-tarball moved
say "installed from the tarball and moved, with the source gone"
travel "$work/moved"

say "installed by apt in a bare system, with only what the package depends on"
make_system
quietly in_system apt-get install -y --no-install-recommends "./${package##*/}"
in_system ./journey.sh quick_suites
say "and with what it recommends"
quietly in_system apt-get remove -y opspec
quietly in_system apt-get install -y "./${package##*/}" pkgconf
in_system ./journey.sh "${plugin_steps[@]}"
quietly in_system apt-get remove -y opspec
if find "$system/usr" -name '*opspec*' | grep .; then
    say "removing the package left those behind"
    exit 1
fi
say "all passed"
