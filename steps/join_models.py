#!/usr/bin/env python3
"""Join a model for English and one for other languages, so that `--language` chooses between them.

example: steps/join_models.py exp/open/accurate_english exp/open/accurate_others exp/open/accurate
"""

from pathlib import Path

from afr.workflow.step import Step


def join(step: Step) -> None:
    from afr.io.model import join_models

    join_models(step.out, step.args.english, step.args.others, {path.name: path for path in step.args.part or ()})


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("--part", type=Path, action="append", help="a further folder for both, known by its name; may be repeated")
    step.add("english", type=Path, help="output of tune_decoder.py")
    step.add("others", type=Path, help="output of tune_decoder.py with another --language")
    step.run(join)
