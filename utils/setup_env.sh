#!/usr/bin/env bash
# Install the tested set of packages into $AFR_VENV, unless that is done already. path.sh calls this.
# After that, the argument `dev` adds the packages of the tests and the benchmark.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
venv=${AFR_VENV:-$root/.venv}
stamp=$venv/afr-requirements.txt
export PIP_DISABLE_PIP_VERSION_CHECK=1

if [ "${1:-}" = dev ] && ! cmp -s "$root/requirements-dev.txt" "$venv/afr-requirements-dev.txt"; then
  "$venv/bin/python3" -m pip install --quiet -c "$root/requirements.txt" -r "$root/requirements-dev.txt"
  cp "$root/requirements-dev.txt" "$venv/afr-requirements-dev.txt"
fi

# An environment that this script did not make is the user's own, and is left alone.
if [[ -x $venv/bin/python3 && ! -e $stamp ]] || cmp -s "$root/requirements.txt" "$stamp"; then
  exit 0
fi
python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
  echo "setup_env.sh: error: afr needs Python 3.11 or newer as python3" >&2
  exit 1
}
echo "Installing the packages into $venv; this happens once." >&2
mkdir -p "$venv"
: >"$stamp"
python3 -m venv "$venv"
"$venv/bin/python3" -m pip install --quiet --requirement "$root/requirements.txt"
"$venv/bin/python3" -m pip install --quiet --no-deps --editable "$root"
cp "$root/requirements.txt" "$stamp"
