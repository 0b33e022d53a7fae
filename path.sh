# shellcheck shell=bash
# Source this file to use the steps and the afr command. On first use it builds a virtual environment in .venv;
# set AFR_VENV to keep that elsewhere, or to use one that you already have.

AFR_ROOT=$(python3 -c 'import os, sys; print(os.path.dirname(os.path.realpath(sys.argv[1])))' "${BASH_SOURCE[0]}")
export AFR_ROOT
export AFR_VENV=${AFR_VENV:-$AFR_ROOT/.venv}
bash "$AFR_ROOT/utils/setup_env.sh" || return 1
export PATH=$AFR_VENV/bin:$AFR_ROOT/steps:$AFR_ROOT/utils:$PATH
export PYTHONPATH=$AFR_ROOT${PYTHONPATH:+:$PYTHONPATH}
export PYTHONUTF8=1
# Without these, glibc hands each large array back to the kernel, and training spends a sixth of its time on page faults.
export MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=268435456
