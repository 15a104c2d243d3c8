#!/usr/bin/env bash
# archive.sh BUILT NAME OUT: packs the lockgate in the folder BUILT as OUT/NAME.tar.gz or .zip, once it has run its demo.
set -euo pipefail
built=$1 name=$2
mkdir -p "$3"
out=$(cd "$3" && pwd)
stage=$(mktemp -d)
trap 'cd /; rm -rf "$stage"' EXIT

program=lockgate
if [[ -f $built/lockgate.exe ]]; then program=lockgate.exe; fi
mkdir "$stage/$name"
cp "$built/$program" "$(dirname "$0")"/../{README.md,LICENSE-APACHE,LICENSE-MIT} "$stage/$name"
cd "$stage"
"$name/$program" demo
if [[ $program == *.exe ]]; then 7z a "$out/$name.zip" "$name"; else tar -czf "$out/$name.tar.gz" "$name"; fi
