#!/bin/sh
# Exports an example's vectors, simulates its Verilog, and has nnref judge every bit.
#
#     examples/fpga/simulate.sh bf16_tree|int8_conv [-DPLANTED_BUG]
#
# SEED picks the input. The exit status is that of nnref diff, or 2 if an earlier step fails.
set -u

name=${1:?name an example: bf16_tree or int8_conv}
shift
example=$(dirname "$0")/$name
build=${BUILD:-build}
work=$build/fpga/$name
packing=
[ "$name" != bf16_tree ] || packing="--word-bits 128"

rm -rf "$work"
# The dump gets only the manifest and the input, so a result has to come from the simulation.
# shellcheck disable=SC2086
"$build/nnref" export "$example/graph.json" --profile "$example/profile.json" \
    --random "${SEED:-1}" --format mem $packing -o "$work/vectors" &&
    mkdir "$work/dump" &&
    cp "$work/vectors/manifest.json" "$work/vectors/t0.mem" "$work/dump" &&
    iverilog -g2005 "$@" -o "$work/simulation" "$example/design.v" "$example/testbench.v" &&
    (cd "$work" && vvp -n simulation) || exit 2

exec "$build/nnref" diff "$example/graph.json" "$work/dump" --profile "$example/profile.json" --exact
