#!/usr/bin/env bash
# Install what the tests need, then run them. Arguments go to pytest.
# Tests against Kaldi and Slurm are skipped where those are missing.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=path.sh
. ./path.sh
if ! cmp -s requirements-dev.txt "$AFR_VENV/afr-requirements-dev.txt"; then
  python3 -m pip install --quiet --constraint requirements.txt --requirement requirements-dev.txt
  cp requirements-dev.txt "$AFR_VENV/afr-requirements-dev.txt"
fi
exec python3 -m pytest --numprocesses 2 --dist loadfile "$@"
