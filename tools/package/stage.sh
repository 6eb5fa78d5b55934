#!/usr/bin/env bash
# stage.sh BUILD PREFIX: installs a finished build and moves it to the new folder PREFIX, whatever
# prefix it was set up with.
set -euo pipefail

build=$(realpath "$1") prefix=$2
work=$(mktemp -d "$prefix.XXXXXX")
trap 'rm -rf "$work"' EXIT

# meson sees the build through links, so its log of the last real install stays as it is:
# `ninja uninstall` needs that, and root may own it.
mkdir -p "$work"/build/meson-{logs,private}
cp "$build"/meson-private/*.dat "$work/build/meson-private/"
cp "$build/opspec" "$work/build/" # a link would be installed as a link
find "$build" -mindepth 1 -maxdepth 1 -type d ! -name 'meson-*' -exec ln -s -t "$work/build" {} +
meson install -C "$work/build" --no-rebuild --quiet --destdir "$(realpath "$work")/staged" >&2

program=$(find "$work/staged" -type l -path '*/bin/opspec')
if [[ ! $program || ! -d ${program%bin/opspec}share/opspec ]]; then
    echo "stage: $build must keep meson's default bindir and datadir" >&2
    exit 2
fi
mv -T "${program%/bin/opspec}" "$prefix"
