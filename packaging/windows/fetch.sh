#!/bin/bash
# fetch.sh FOLDER SOURCE...: unpacks Debian's source packages as FOLDER/SOURCE, with their patches
# applied, and keeps them as they came in FOLDER/packages/SOURCE.
#
# They come from wherever this machine gets Debian's or Ubuntu's binary packages, and apt checks
# their signatures. The lists are this script's own, so it needs no root and changes no setting.
set -euo pipefail
mkdir -p "$1/apt/lists/partial"
cd "$1"
shift

apt-get indextargets --format '$(ORIGIN) $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Created-By: Packages' |
    sed -n -E 's#^(Debian|Ubuntu) #deb-src [signed-by=/usr/share/keyrings/\L\1\E-archive-keyring.gpg] #p' |
    sort -u >apt/sources.list
if [ ! -s apt/sources.list ]; then
    echo "apt knows no source of Debian's or Ubuntu's packages; run apt-get update" >&2
    exit 2
fi
apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update --error-on=any

rm -rf packages "$@"
for source in "$@"; do
    mkdir -p "packages/$source"
    (cd "packages/$source" && "${apt[@]}" source --only-source --download-only "$source" >/dev/null)
    dpkg-source --no-check --no-copy -q -x "packages/$source"/*.dsc "$source" >/dev/null
done
rm -r apt
