#!/bin/bash
# licenses.sh SOURCE_FOLDER...: prints the terms of all that nnref.exe and nnref.dll hold.
set -euo pipefail
heading() { printf '\n\n======== %s ========\n\n' "$1"; }

cat LICENSE
cat <<'TEXT'

nnref.exe also holds code of the libraries below, and nnref.dll of the last two. libcsv and libexif
are under the GNU Lesser General Public License. Their sources are in the release's
nnref-VERSION-library-sources.tar, and `make windows` in nnref's own sources links nnref.exe again,
with any changes that you make to them in build/windows/libraries.
TEXT
files=()
for folder in "$@"; do
    heading "$(basename "$folder")"
    files+=("$folder/debian/copyright")
    cat "${files[-1]}"
done
for package in libstb-dev libz-mingw-w64-dev mingw-w64-common gcc-mingw-w64-base; do
    heading $package
    files+=("/usr/share/doc/$package/copyright")
    cat "${files[-1]}"
done
# Debian's files point to its one copy of each long licence.
for text in $(grep -ohE '/usr/share/common-licenses/[-.A-Za-z0-9]*[A-Za-z0-9]' "${files[@]}" | xargs realpath | sort -u); do
    [ -f "$text" ] || continue
    heading "$(basename "$text")"
    cat "$text"
done
