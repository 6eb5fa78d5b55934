#!/usr/bin/env bash
# deb.sh BUILD FOLDER [--with-onednn]: packages a finished build into FOLDER, and prints the
# package's path.
set -euo pipefail
shopt -s nullglob
umask 022

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

fail() {
    echo "deb: $1" >&2
    exit 2
}

[[ $# == 2 || ($# == 3 && $3 == --with-onednn) ]] || fail "its only flag is --with-onednn"
build=$(realpath "$1") folder=$(realpath "$2") with_onednn=${3:-}
version=$("$build/opspec" --version)
version=${version#opspec }

# Whoever builds the package answers for it.
name=${DEBFULLNAME:-$(git -C "$here" config user.name 2>/dev/null || id -un)}
address=${DEBEMAIL:-$(git -C "$here" config user.email 2>/dev/null || echo "$(id -un)@$(uname -n)")}
maintainer="$name <$address>"
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git -C "$here" log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
package=debian/opspec usr=debian/opspec/usr

stage() {
    mkdir -p "$package/DEBIAN"
    "$here/stage.sh" "$build" "$usr"
    mv "$usr/share/zsh/site-functions" "$usr/share/zsh/vendor-completions"
    home=$(dirname "$(realpath --relative-to . "$usr/bin/opspec")")
    [[ ! $with_onednn || -d $home/lib ]] || fail "$build does not use the oneDNN in .deps/onednn"
}

write_documents() {
    local doc=$usr/share/doc/opspec
    {
        echo "opspec ($version) unstable; urgency=medium"
        printf '\n  * Built from the source of opspec %s.\n\n' "$version"
        echo " -- $maintainer  $(date -uR -d "@$SOURCE_DATE_EPOCH")"
    } >debian/changelog
    gzip -9n <debian/changelog >"$doc/changelog.gz"
    gzip -9n "$usr/share/man/man1/opspec.1"
    {
        cat "$here/debian/copyright"
        if [[ $with_onednn ]]; then cat "$here/debian/copyright-onednn"; fi
        echo
        sed '/\*\//q' /usr/include/Random123/philox.h | grep -v '^/\*\|\*/'
    } >"$doc/copyright"
    if [[ $with_onednn ]]; then cp -r "$here/../../.deps/onednn/share/doc/dnnl" "$doc/onednn"; fi
}

binaries() {
    find "$home" -path "$home/lib" -prune -o -type f \( -name opspec -o -name '*.so' \) "$@" -print
}

# It warns of private libraries whatever it is told, so its messages are shown only if it fails.
shlibdeps() {
    dpkg-shlibdeps -O "$@" 2>debian/log || fail "$(<debian/log)"
}

# opspec runs without the vendors' libraries, so the packages that have them, if any do, are optional.
find_dependencies() {
    local core vendors=() module
    mapfile -t core < <(binaries ! -path '*/onednn/*' ! -path '*/nvidia/*')
    for module in "$home"/ops/backends/onednn/*.so; do vendors+=(-dRecommends "$module"); done
    for module in "$home"/ops/backends/nvidia/*.so; do vendors+=(-dSuggests "$module"); done
    {
        printf 'shlibs:%s=\n' Recommends Suggests
        shlibdeps --ignore-missing-info "${core[@]}" "${vendors[@]}"
        shlibdeps "${core[@]}" # here a library that no package has is an error
    } >debian/substvars
}

# Of a run path, only what starts from the binary's own folder means anything on another machine.
strip_binaries() {
    local binary run_path
    while read -r binary; do
        strip --strip-unneeded --remove-section=.comment "$binary"
        run_path=$(patchelf --print-rpath "$binary")
        if [[ :$run_path == *:/* ]]; then patchelf --set-rpath "${run_path%%:*}" "$binary"; fi
        if [[ $binary == *.so ]]; then chmod 644 "$binary"; fi
    done < <(binaries)
}

stage
control=$(<"$here/debian/control")
echo "${control/@MAINTAINER@/"$maintainer"}" >debian/control
write_documents
find_dependencies
[[ $with_onednn ]] || rm -rf "${home:?}/lib"
strip_binaries
install -m 755 "$here/debian/prerm" "$package/DEBIAN/"
(cd "$package" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
dpkg-gencontrol -P"$package"
result=$folder/opspec_${version}_$(dpkg --print-architecture).deb
dpkg-deb --root-owner-group -Zxz -z1 --build "$package" "$result" >/dev/null
echo "$result"
