"""The features of Kaldi's systems, computed by Kaldi's own programs."""

from collections import defaultdict
from collections.abc import Sequence

from afr.io.datadir import Utterance
from afr.io.text import write_lines
from local.kaldi.programs import PARTS, Kaldi

SPLICE = "splice-feats --left-context=3 --right-context=3"


def write_mfccs(kaldi: Kaldi, utterances: Sequence[Utterance]) -> list[int]:
    """Write mfcc.PART, with each speaker's mean removed, and return the parts. A word list counts as a speaker."""
    speakers = defaultdict(list)
    for utterance in utterances:
        speakers[f"{utterance.speaker}-{utterance.group or ''}"].append(utterance)
    parts = list(range(min(PARTS, len(speakers))))
    for part in parts:
        own = sorted(speakers)[part :: len(parts)]
        members = sorted((u.key, name, u.source) for name in own for u in speakers[name])
        write_lines(kaldi.folder / f"wav.{part}", (f"{key} {source}" for key, _, source in members))
        write_lines(kaldi.folder / f"utt2spk.{part}", (f"{key} {name}" for key, name, _ in members))
        write_lines(kaldi.folder / f"spk2utt.{part}", (" ".join([n, *(u.key for u in speakers[n])]) for n in own))
    kaldi.run_parts(
        """compute-mfcc-feats --sample-frequency=8000 --use-energy=false scp:wav.PART ark:raw.PART
        compute-cmvn-stats --spk2utt=ark:spk2utt.PART ark:raw.PART ark:cmvn.PART
        apply-cmvn --utt2spk=ark:utt2spk.PART ark:cmvn.PART ark:raw.PART ark:mfcc.PART""",
        parts,
    )
    return parts


def transform_command(kind: str, mfccs: str, model: str) -> str:
    """Return the pipeline that writes feats.PART, before any adaptation, for a kind of model."""
    if kind in ("mono", "tri1"):
        return f"add-deltas ark:{mfccs}/mfcc.PART ark:feats.PART"
    return f"{SPLICE} ark:{mfccs}/mfcc.PART ark:- | transform-feats {model}/final.mat ark:- ark:feats.PART"


def adapt_command(
    posteriors: str, model: str, speakers: str, source: str, target: str, *, unadapted_model: str | None = None
) -> str:
    """Return the commands that fit an fMLLR transform for each speaker to `source` and write the result to `target`.

    The transform always aims at `model`; on unadapted speech, `unadapted_model` picks the Gaussians.
    """
    picker = unadapted_model or model
    return f"""{posteriors} | weight-silence-post 0.0 1:2:3:4:5:6:7:8:9:10 {model} ark:- ark:- |
          gmm-post-to-gpost {picker} ark:{source}.PART ark:- ark:post.PART
        gmm-est-fmllr-gpost --spk2utt=ark:{speakers}/spk2utt.PART {model} \
          ark:{source}.PART ark:post.PART ark:fmllr.PART
        transform-feats --utt2spk=ark:{speakers}/utt2spk.PART ark:fmllr.PART ark:{source}.PART ark:next.PART
        mv next.PART {target}.PART"""
