# shellcheck shell=bash disable=SC2034
# The launcher of parallel jobs. On a cluster, use for example: cmd="slurm.py --mem 8G --partition short"
cmd=run.py
