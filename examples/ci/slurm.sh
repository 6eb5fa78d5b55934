#!/bin/sh
# Runs `opspec run ARGUMENTS` as a Slurm job array, and merges the shards into report.json.
# The nodes must see the current folder.
# usage: [SHARDS=8] slurm.sh ARGUMENTS...
#SBATCH --job-name opspec
#SBATCH --cpus-per-task 1
set -eu

# The script submits itself, and this is what each task of the array does.
if [ -n "${SHARD_FOLDER:-}" ]; then
    exec opspec run "$@" --shard "$SLURM_ARRAY_TASK_ID/$SHARDS" \
        --json "$SHARD_FOLDER/$SLURM_ARRAY_TASK_ID.json"
fi

export SHARDS="${SHARDS:-8}"
folder=$(mktemp -d shards.XXXXXX)

# The merge gives the verdict, and notices a task that was cancelled or ran out of time.
SHARD_FOLDER=$folder sbatch --wait --array "1-$SHARDS" --output "$folder/%a.log" "$0" "$@" || true
opspec merge "$folder"/*.json --json report.json
