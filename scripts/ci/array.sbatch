#!/usr/bin/env bash
#SBATCH --job-name=kernelgate
#SBATCH --array=1-4
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=4
#SBATCH --time=1:00:00
#SBATCH --output=kernelgate-%A_%a.log
#
# Spreads `kernelgate run` over a Slurm cluster, one shard for each task of the array. The arguments are
# those of `run`, and --out must be a folder that every node sees:
#
#   sbatch --wait --array=1-8 array.sbatch kernels --plugin hip --out results
#   kernelgate gate results --latest
#
# To repeat one shard, say how many there were: KERNELGATE_SHARDS=8 sbatch --array=3 array.sbatch ...
set -euo pipefail

shard=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=1-N}
if [[ -z ${KERNELGATE_SHARDS:-} ]] && ((SLURM_ARRAY_TASK_MIN != 1 || SLURM_ARRAY_TASK_MAX != SLURM_ARRAY_TASK_COUNT)); then
  echo "array.sbatch: the array must be 1-N, or KERNELGATE_SHARDS must give N" >&2
  exit 2
fi
exec kernelgate run "$@" --shard "$shard/${KERNELGATE_SHARDS:-$SLURM_ARRAY_TASK_COUNT}"
