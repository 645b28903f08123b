#!/bin/bash
# dist.sh FOLDER: installs each of a release's files outside the checkout, and runs a diff with it.
set -euo pipefail
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
dist=$(realpath "$1") checkout=$PWD work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
version=$(sed -n 's/.*define NNREF_VERSION "\(.*\)"/\1/p' include/nnref.h)
cp -r testdata "$work"
cd "$work"
unset NNREF_BUILD PYTHONPATH BUILD MAKEFLAGS

# Under Wine, Python does not start if a standard stream is a Linux file.
finds_the_bug() {
    local status=0
    "${@:2}" diff testdata/digits_int8.tflite testdata/dumps/planted </dev/null 2>&1 | cat >verdict ||
        status=$?
    [ $status -eq 1 ]
    grep -q 'op 2 pads with 0' verdict
    [[ $("${@:2}" --version </dev/null 2>&1) == *"$version"* ]]
    echo "$1 works"
}

reads_a_four='import nnref, numpy
assert nnref.Model("testdata/digits_int8.tflite").run(numpy.load("testdata/dumps/xnnpack/t0.npy"))[0].argmax() == 4'

(cd "$dist" && sha256sum --quiet --check SHA256SUMS)

tar -xf "$dist/nnref-$version.tar.gz"
CFLAGS=-O2 make -s -C "nnref-$version" -j"$(nproc)" install PREFIX="$work/prefix" >/dev/null
finds_the_bug "the source archive" prefix/bin/nnref

dpkg-deb --extract "$dist/nnref_${version}"_*.deb deb
finds_the_bug "the .deb" deb/usr/bin/nnref

python3 -m venv venv
venv/bin/pip install --quiet --disable-pip-version-check "$dist/nnref-$version"-*manylinux*.whl
venv/bin/python -c "$reads_a_four"
finds_the_bug "the manylinux wheel" venv/bin/nnref

unzip -q "$dist/nnref-$version-windows-x64.zip" -d windows
finds_the_bug "the Windows archive" wine windows/nnref-*/nnref.exe

"$checkout/tests/windows/python.sh" "$work/python" "$dist/nnref-$version"-*win_amd64.whl
wine python/python.exe -c "$reads_a_four" </dev/null 2>&1 | cat
finds_the_bug "the Windows wheel" wine python/Scripts/nnref.exe
