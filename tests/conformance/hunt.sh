#!/bin/bash
# nnref hunt on mock devices: bugs of fused layers, and bugs that only generated inputs reach.
# ONLY is a regular expression for the cases' names.
. "$(dirname "$0")/common.sh"
here=$(dirname "$0")

export SHARED QUICK NNREF_BUILD=$BUILD PYTHONPATH=$here/../../bindings/python
"$PYTHON" "$here/hunt.py" "$WORK" "${ONLY:-}"
