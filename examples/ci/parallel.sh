#!/bin/sh
# Runs `opspec run ARGUMENTS` in shards under GNU parallel, and merges them into report.json.
# usage: [SHARDS=8] parallel.sh ARGUMENTS...
set -eu
shards=${SHARDS:-8}
folder=$(mktemp -d shards.XXXXXX)
trap 'rm -r "$folder"' EXIT

# The merge gives the verdict, and notices a shard that died.
seq "$shards" |
    parallel --quote opspec run "$@" -q -j 1 --set threads=1 \
        --shard "{}/$shards" --json "$folder/{}.json" || true
opspec merge "$folder"/*.json --json report.json
