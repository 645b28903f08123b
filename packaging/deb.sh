#!/bin/sh
# deb.sh STAGE VERSION FOLDER: packs STAGE/root, which `make install` has filled, into FOLDER.
set -eu
version=$2
folder=$(realpath "$3")
architecture=$(dpkg-architecture -qDEB_HOST_ARCH)
cd "$1"

programs="root/usr/bin/nnref $(find root/usr/lib -type f -name '*.so*')"
# shellcheck disable=SC2086
strip --strip-unneeded $programs
strip --strip-debug root/usr/lib/*/libnnref.a
gzip -9n root/usr/share/man/man1/nnref.1
mv root/usr/share/doc/nnref/LICENSE root/usr/share/doc/nnref/copyright
for package in libjansson-dev libmd-dev libutf8proc-dev; do
    printf '\nlibneuralnetworks.so holds code of %s, under these terms:\n\n' $package
    cat /usr/share/doc/$package/copyright
done >>root/usr/share/doc/nnref/copyright

# dpkg-shlibdeps insists on a source package's layout.
mkdir debian root/DEBIAN
touch debian/control
# shellcheck disable=SC2086
depends=$(dpkg-shlibdeps --warnings=0 -O $programs | sed 's/^shlibs:Depends=//')

cat >root/DEBIAN/control <<CONTROL
Package: nnref
Version: $version
Architecture: $architecture
Maintainer: The nnref authors
Section: devel
Priority: optional
Depends: $depends
Description: reference interpreter and quantization validator for neural networks
 It runs TFLite, ONNX and NNAPI models exactly, and judges an NPU's results
 against them layer by layer.
CONTROL
echo "activate-noawait ldconfig" >root/DEBIAN/triggers
dpkg-deb --root-owner-group -Zgzip --build root "$folder/nnref_${version}_$architecture.deb"
