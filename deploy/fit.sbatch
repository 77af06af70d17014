#!/bin/bash
# One node is enough for most studies. Submit it again after a timeout, and the run resumes.
#SBATCH --job-name=dicesweep
#SBATCH --cpus-per-task=16
#SBATCH --mem=8G
#SBATCH --time=01:00:00
NUMBA_CACHE_DIR=$(mktemp -d)  # numba's cache is unsafe on a shared file system
export NUMBA_CACHE_DIR
trap 'rm -rf "$NUMBA_CACHE_DIR"' EXIT
dicesweep fit trials.csv --out results --workers "$SLURM_CPUS_PER_TASK"
