#!/bin/bash
# Other compilers and processors: the fast kernels' bits, and the library as one file.
. "$(dirname "$0")/common.sh"

[ -z "$QUICK" ] || skip "it builds the library several more times"
# One job, since other suites run beside this one.
MAKEFLAGS='' make -s -j1 BUILD="$BUILD" test-fast test-ports
