#!/bin/bash
# The small cases that follow public bug reports, for the topics that nnref gets wholly right.
# TOPICS names others.
. "$(dirname "$0")/common.sh"

read -ra topics <<<"${TOPICS:-files operators verdict cause check language}"
"$PYTHON" "$SHARED/tools/run_cases.py" "$NNREF" "$SHARED/cases" "${topics[@]/#/--topic=}"
