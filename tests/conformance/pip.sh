#!/bin/bash
# pip install from the checkout, from a wheel, from a git URL (of the last commit), and without a
# compiler. Each goes into a fresh environment outside the checkout.
. "$(dirname "$0")/common.sh"

[ -z "$QUICK" ] || skip "it builds nnref three times"

checkout=$PWD
cp -r testdata "$WORK"
cd "$WORK"
unset NNREF_BUILD PYTHONPATH

install() {
    python3 -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
}

# exits STATUS COMMAND...: leaves what it printed in ./log.
exits() {
    local status=0
    "${@:2}" >log 2>&1 || status=$?
    [ "$status" = "$1" ] || { cat log; echo "$2: the exit status is $status, not $1"; exit 1; }
}

try_whole() {
    exits 1 "$1/bin/nnref" diff testdata/digits_int8.tflite testdata/dumps/planted
    grep -q pad-value log
    exits 2 "$1/bin/nnref-capture" testdata/digits_int8.tflite --backend litert \
        -i testdata/images/4.png -o dump
    grep -q 'pip install ai-edge-litert' log
    "$1/bin/python" - <<'PYTHON'
import importlib.resources, nnref, numpy
model = nnref.Model("testdata/digits_int8.tflite")
assert model.run(numpy.load("testdata/dumps/xnnpack/t0.npy"))[0].argmax() == 4
nnref.assert_sound("testdata/digits_int8.tflite", "testdata/dumps/xnnpack")
assert (importlib.resources.files(nnref) / "py.typed").is_file()
PYTHON
    echo "$1: the module and both commands work"
}

install checkout "$checkout"
try_whole checkout

checkout/bin/pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir wheels "$checkout"
install wheel wheels/nnref-*-linux_*.whl
try_whole wheel
native=$(echo "$WORK"/wheel/lib/python*/site-packages/nnref/native)
if ldd "$native/nnref" | grep '=>' | grep -v -F "=> $native/lib/" | grep -v -E 'lib(c|m|pthread)\.so'; then
    echo "the wheel's command takes those from the system"
    exit 1
fi
[ "$(find "$native/lib" -type f | wc -l)" = "$(find "$native/licenses" -name 'lib*.txt' -o -name 'zlib*.txt' | wc -l)" ]
echo "wheel: it carries each library, and its licence"

install git "git+file://$checkout"
try_whole git

CC=no-such-compiler install pure "${checkout}[litert]"
exits 2 pure/bin/nnref --version
grep -q 'apt install gcc' log
wheel/bin/nnref expose testdata/digits_int8.tflite -o exposed.tflite >/dev/null
exits 0 pure/bin/nnref-capture exposed.tflite --backend litert -i testdata/dumps/xnnpack/t0.npy -o dump
exits 0 wheel/bin/nnref diff testdata/digits_int8.tflite dump
echo "pure: without a compiler, nnref-capture works"
