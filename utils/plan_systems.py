#!/usr/bin/env python3
"""Work out what a recipe has to make for the chosen systems, and print it as shell variables.

They are the array `system_folders` and, for each system or part, `users_of_NAME`: the chosen systems that need it.

example: utils/plan_systems.py --systems "fast knn_9_mlpp" local/systems/stp.yaml
"""

import argparse
import shlex
import sys
from pathlib import Path

from afr.errors import InputError, run_command
from afr.io.settings import load_settings
from afr.workflow.systems import Systems

WRONG_CALL = 2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--systems", default="", help="names, between spaces or commas (default: the usual ones)")
    parser.add_argument("--conditions", default="", help="what holds for this run, for the systems' left_out_for")
    parser.add_argument("--kaldi", choices=("true", "false"), default="false", help="add Kaldi's systems")
    parser.add_argument("--exp-dir", type=Path, default=Path("exp"), help="where the systems' folders lie")
    parser.add_argument("table", type=Path, help="the recipe's systems and their needs")
    args = parser.parse_args()
    table = load_settings(Systems, [args.table])
    try:
        chosen = table.choose(
            args.systems.replace(",", " ").split(), args.conditions.split(), kaldi=args.kaldi == "true"
        )
    except InputError as error:
        print(f"run.sh: error: {error}; see --help", file=sys.stderr)
        return WRONG_CALL
    folders = [str(args.exp_dir / (table.systems[name].folder or name)) for name in chosen]
    print(f"system_folders=({shlex.join(folders)})")
    for name, users in table.users(chosen).items():
        print(f"users_of_{name}={shlex.quote(' '.join(users))}")
    return 0


if __name__ == "__main__":
    run_command(main)
