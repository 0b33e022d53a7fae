#!/usr/bin/env bash
# Install what the tests need, then run them. Arguments go to pytest: -m 'not slow' picks the quick tests.
# Tests against Kaldi and Slurm are skipped where those are missing.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=path.sh
. ./path.sh
bash utils/setup_env.sh dev
exec python3 -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder "$@"
