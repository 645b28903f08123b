#!/bin/sh
# Installs the Debian packages that a job needs and this machine lacks.
#
#     tools/setup.sh build|test|python|lint|conformance|windows|wine...
set -eu

build="libjansson-dev libstb-dev libzip-dev libcsv-dev libexif-dev libyaml-dev libpthreadpool-dev"
build="$build libmd-dev libutf8proc-dev"
wanted=""
for job in "$@"; do
    case $job in
    build) wanted="$wanted $build" ;;
    test) wanted="$wanted $build libcriterion-dev flatbuffers-compiler" ;;
    python) wanted="$wanted python3 python3-venv" ;;
    lint) wanted="$wanted $build libcriterion-dev git clang-format clang-tidy python3 python3-venv" ;;
    conformance) wanted="$wanted $build python3 python3-venv iverilog" ;;
    windows) wanted="$wanted gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev libstb-dev dpkg-dev" ;;
    wine) wanted="$wanted wine wine64" ;;
    +*) wanted="$wanted ${job#+}" ;;
    *)
        echo "usage: $0 build|test|python|lint|conformance|windows|wine|+PACKAGE..." >&2
        exit 2
        ;;
    esac
done

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Make sure that you have the equivalents of:$wanted"
    exit 0
fi

missing=""
for package in $wanted; do
    case " $missing " in *" $package "*) continue ;; esac
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

sudo=""
if [ "$(id -u)" -ne 0 ]; then
    sudo=sudo
    if ! command -v sudo >/dev/null; then
        echo "These packages are missing, and there is no sudo. As root: apt-get install$missing" >&2
        exit 2
    fi
fi
echo "Installing missing packages${sudo:+ with sudo}:$missing"
# Jobs that run side by side take turns.
exec 9<"$0"
flock 9
$sudo apt-get update -qq
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
