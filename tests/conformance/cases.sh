#!/bin/bash
# The small cases that follow public bug reports.
. "$(dirname "$0")/common.sh"

"$PYTHON" "$SHARED/tools/run_cases.py" "$NNREF" "$SHARED/cases"
