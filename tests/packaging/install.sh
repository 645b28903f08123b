#!/bin/bash
# Uses nnref as a user would, outside the checkout: from `make install` and from the .deb.
set -euo pipefail
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

$MAKE --no-print-directory install PREFIX="$work/prefix" >/dev/null
$MAKE --no-print-directory amalgamation BUILD="$work"
cc -std=c11 -fsyntax-only "$work/amalgamation/nnref.c"
dpkg-deb --extract "$BUILD"/nnref_*.deb "$work/deb"
cp -r testdata examples/c "$work"
cd "$work"
tail -c 784 testdata/dumps/xnnpack/t0.npy >four.bin

use_copy() {
    local prefix=$1 status=0 flags
    "$prefix/bin/nnref" diff testdata/digits_int8.tflite testdata/dumps/planted >verdict || status=$?
    [ $status -eq 1 ]
    grep -q 'op 2 pads with 0' verdict

    PKG_CONFIG_LIBDIR=$(dirname "$(find "$prefix" -name nnref.pc)")
    export PKG_CONFIG_LIBDIR LD_LIBRARY_PATH=${PKG_CONFIG_LIBDIR%/*}
    read -ra flags < <(pkg-config --cflags --libs nnref)
    for example in classify one_operation partition; do
        cc -std=c11 -Wall -Werror "c/$example.c" "${flags[@]}" -o $example
    done
    c++ -std=c++11 -Wall -Wextra -Werror c/layers.cpp "${flags[@]}" -o layers
    [ "$(./classify testdata/digits_int8.tflite four.bin)" = "class 4" ]
    [ "$(./one_operation)" = "-2 -1 0 4" ]
    [[ $(./partition testdata/digits_int8.tflite) == *"5 layers in 2 partitions, 2 judged sound"* ]]
    [[ $(./layers testdata/digits_int8.tflite) == *"op 9 SOFTMAX"* ]]
    [[ $(readelf -d classify) == *libnnref.so.0* ]]
    [[ $(man -M "$prefix/share/man" nnref) == *--exact* ]]
}

use_copy "$work/prefix"
PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 PKG_CONFIG_SYSROOT_DIR=$work/deb \
    use_copy "$work/deb/usr"
unset LD_LIBRARY_PATH

# The libraries export their own names alone, and the core needs only libc and libm.
for library in libnnref.a libnnref.so; do
    [ -z "$(nm -g --defined-only --format=just-symbols "prefix/lib/$library" | sed '/^nnref[_.]/d; /^$/d')" ]
done
[ "$(readelf -d prefix/lib/libnnref.so | grep NEEDED | grep -cvE 'lib[cm]\.so')" = 0 ]
[ -z "$(nm -u prefix/lib/libnnref.so | sed -n -E '/ (abort|_?exit|puts|f?printf|stderr|stdout)\b/p')" ]

cat >c/CMakeLists.txt <<'CMAKE'
cmake_minimum_required(VERSION 3.10)
project(user C)
find_package(nnref 0.1 REQUIRED)
add_executable(one_operation one_operation.c)
target_link_libraries(one_operation nnref::nnref)
CMAKE
cmake -S c -B cmake -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
MAKEFLAGS='' cmake --build cmake >/dev/null
[ "$(cmake/one_operation)" = "-2 -1 0 4" ]

# shellcheck source=/dev/null
. prefix/share/bash-completion/completions/nnref
COMP_WORDS=(nnref diff --exa) COMP_CWORD=2
_nnref prefix/bin/nnref
[ "${COMPREPLY[*]}" = --exact ]

echo "the installed copy and the .deb both work"
