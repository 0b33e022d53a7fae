#!/usr/bin/env python3
"""Calibrate the confidence and the default threshold of `afr spot`, and write a part for join_models.py.

Words and phrases are drawn from each data directory's transcripts, and sought in all the speech of its language. Give
English and other languages, and both sentences and single words. With the tag ipa, a lexicon.txt lies beside DATA.

example: steps/tune_spotter.py --speech en data/learners/dev --speech en data/commands/whole/dev \\
           --speech fr data/common_voice --speech ipa data/mboshi/dev exp/decoders/{english,universal} exp/spotter
"""

from pathlib import Path

from afr.workflow.one_job import as_one_job
from afr.workflow.options import positive
from afr.workflow.step import Step


def tune(step: Step) -> None:
    from afr.io.spotter import write_spotter
    from afr.language.tags import standard_tag
    from afr.workflow.spotter import tune_spotter

    args = step.args
    speech = [(standard_tag(language), Path(data)) for language, data in args.speech]
    write_spotter(step.out, tune_spotter([args.english, args.others], speech, args.minutes, args.keywords))


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add("--speech", nargs=2, action="append", required=True, metavar=("TAG", "DATA"), help="may be repeated")
    step.add("--minutes", type=positive, default=10, help="of speech from each data directory")
    step.add("--keywords", type=positive, default=60, help="about how many to draw from each")
    step.add("english", type=Path, help="output of tune_decoder.py for English")
    step.add("others", type=Path, help="the same for other languages")
    step.run(as_one_job(tune, threaded=False), also_reads=lambda args: [Path(data) for _, data in args.speech])
