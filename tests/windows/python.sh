#!/bin/bash
# python.sh FOLDER WHEEL [REQUIREMENT...]: conda-forge's Python for Windows, with the wheel installed.
set -euo pipefail
command -v micromamba >/dev/null || { echo "micromamba is needed to get Python for Windows" >&2 && exit 2; }
micromamba create --quiet --yes --platform win-64 -c conda-forge --prefix "$1" python=3.11 pip >/dev/null
# Wine's own C library takes the place of Microsoft's.
python3 -m pip download --quiet --disable-pip-version-check --platform win_amd64 --python-version 3.11 \
    --only-binary :all: --dest "$1/wheels" "${@:2}" 'numpy<2' colorama
PYTHONPATH=$(find "$1" -type d -path '*site-packages/pip' -prune -printf '%h') \
    wine "$1/python.exe" -m pip install --quiet --ignore-installed --no-index --no-warn-script-location \
    --find-links "$1/wheels" nnref "${@:3}" </dev/null 2>&1 | cat
