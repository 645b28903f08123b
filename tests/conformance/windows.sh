#!/bin/bash
# The Windows build under Wine, against Linux: every shared case and dump, the published models'
# layers, the fast kernels, and the Python package's tests on conda-forge's Python for Windows.
. "$(dirname "$0")/common.sh"

[ -z "$QUICK" ] || skip "test-windows is its short part"
[ -n "${NNREF_WINDOWS_BUILD:-}" ] || {
    tools/setup.sh wine
    make -s BUILD="$BUILD" windows windows-checkfast >/dev/null
    NNREF_BUILD=$BUILD NNREF_WINDOWS_BUILD=$BUILD/windows tests/windows/with_wine bash "$0"
    exit
}

PYTHONPATH=tests/windows "$PYTHON" tests/conformance/windows.py "$SHARED" "$WORK"
wine "$NNREF_WINDOWS_BUILD/checkfast.exe" 30 5 | tail -n 1

tests/windows/python.sh "$WORK/python" "$NNREF_WINDOWS_BUILD"/*.whl pytest onnx onnxruntime ai-edge-litert==2.4.1
env -u NNREF_BUILD -u PYTHONPATH wine "$WORK/python/python.exe" -m pytest --quiet -p no:cacheprovider \
    </dev/null 2>&1 | cat
