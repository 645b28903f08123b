#!/bin/bash
# dist.sh VERSION FOLDER: fills FOLDER with a release's files, or leaves it as it was.
set -euo pipefail
name=nnref-$1
if [ -n "$(git status --porcelain --untracked-files=no)" ]; then
    echo "make dist builds the last commit, so commit your changes first" >&2
    exit 2
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/made"
git archive --prefix="$name/" -o "$work/made/$name.tar.gz" HEAD
tar -C "$work" -xf "$work/made/$name.tar.gz"

(
    cd "$work/$name"
    export PATH=$PYTHON_ENV/bin:$PATH CFLAGS=-O2
    $MAKE --no-print-directory BUILD=build WINDOWS=build/windows deb windows >/dev/null
    cp build/*.deb build/windows/*.whl ../made

    pip wheel --quiet --no-deps --disable-pip-version-check --wheel-dir build/wheel .
    auditwheel repair --wheel-dir ../made build/wheel/*.whl 2>build/log || { cat build/log >&2 && false; }

    mkdir "$name"
    cp -r build/windows/{nnref.exe,nnref.dll,nnref.lib,LICENSES.txt} include/nnref.h \
        README.md CHANGELOG.md docs examples testdata "$name"
    zip -qr "../made/$name-windows-x64.zip" "$name"
    tar -C build/windows/libraries/packages -cf "../made/$name-library-sources.tar" .
)

(cd "$work/made" && sha256sum -- * >../SHA256SUMS && mv ../SHA256SUMS .)
mkdir -p "$2"
mv "$work/made"/* "$2"
ls "$2"/*
