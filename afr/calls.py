"""Each of a model's methods as one call."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from afr.io.samples import Channel
from afr.model import Model, load_model
from afr.tasks.analysis import Analysis
from afr.tasks.arguments import Audio, OwnLexicon, PathLike

if TYPE_CHECKING:
    from afr.tasks.adaptation import Adaptation, Transcribed
    from afr.tasks.alignment import Alignment
    from afr.tasks.conversation import Conversation
    from afr.tasks.recognition import Recognition
    from afr.tasks.spotting import Spotting


def analyze(
    audio: Audio,
    *,
    sample_rate: int | None = None,
    channel: Channel = None,
    model: PathLike | Model | None = None,
    language: str | None = None,
) -> Analysis:
    """Call `Model.analyze`, which describes the arguments, on `load_model(model, language=language)`.

    Example:
        >>> afr.analyze("clips/month.wav").values["VEL"]
        ['closed', 'open', 'sil']
    """
    return load_model(model, language=language).analyze(audio, sample_rate=sample_rate, channel=channel)


def align(
    audio: Audio,
    text: str,
    *,
    sample_rate: int | None = None,
    channel: Channel = None,
    lexicon: OwnLexicon | None = None,
    details: bool = True,
    model: PathLike | Model | None = None,
    language: str | None = None,
) -> "Alignment":
    """Call `Model.align`, which describes the arguments, on `load_model(model, language=language)`.

    Example:
        >>> afr.align("clips/month.wav", "September").phones[0].label
        'S'
    """
    return load_model(model, language=language).align(
        audio, text, sample_rate=sample_rate, channel=channel, lexicon=lexicon, details=details
    )


def align_conversation(
    audio: Audio,
    transcript: PathLike | Iterable[Sequence],
    *,
    tiers: Sequence[str] = (),
    sample_rate: int | None = None,
    channel: Channel = None,
    lexicon: OwnLexicon | None = None,
    details: bool = True,
    model: PathLike | Model | None = None,
    language: str | None = None,
) -> "Conversation":
    """Call `Model.align_conversation`, which describes the arguments, on `load_model(model, language=language)`.

    Example:
        >>> afr.align_conversation("clips/month.wav", [("A", "September")]).to_dict()["speaker"][0]
        'A'
    """
    return load_model(model, language=language).align_conversation(
        audio, transcript, tiers=tiers, sample_rate=sample_rate, channel=channel, lexicon=lexicon, details=details
    )


def recognize(
    audio: Audio,
    words: Sequence[str] | PathLike | None = None,
    *,
    grammar: PathLike | None = None,
    sample_rate: int | None = None,
    channel: Channel = None,
    lexicon: OwnLexicon | None = None,
    nbest: int = 1,
    reject: bool = True,
    min_confidence: float | None = None,
    prior: bool = True,
    model: PathLike | Model | None = None,
    language: str | None = None,
) -> "Recognition":
    """Call `Model.recognize`, which describes the arguments, on `load_model(model, language=language)`.

    Example:
        >>> afr.recognize("clips/month.wav", ["yes", "no"]).word is None
        True
    """
    return load_model(model, language=language).recognize(
        audio,
        words,
        grammar=grammar,
        sample_rate=sample_rate,
        channel=channel,
        lexicon=lexicon,
        nbest=nbest,
        reject=reject,
        min_confidence=min_confidence,
        prior=prior,
    )


def spot(
    audio: Audio,
    words: Sequence[str] | PathLike,
    *,
    sample_rate: int | None = None,
    channel: Channel = None,
    lexicon: OwnLexicon | None = None,
    min_confidence: float | None = None,
    model: PathLike | Model | None = None,
    language: str | None = None,
) -> "Spotting":
    """Call `Model.spot`, which describes the arguments, on `load_model(model, language=language)`.

    Example:
        >>> len(afr.spot("clips/month.wav", ["yesterday", "tomorrow morning"]))
        0
    """
    return load_model(model, language=language).spot(
        audio, words, sample_rate=sample_rate, channel=channel, lexicon=lexicon, min_confidence=min_confidence
    )


def adapt(
    clips: "Transcribed",
    out: PathLike,
    *,
    sample_rate: int | None = None,
    channel: Channel = None,
    lexicon: OwnLexicon | None = None,
    model: PathLike | Model | None = None,
    language: str | None = None,
) -> "Adaptation":
    """Call `Model.adapt`, which describes the arguments, on `load_model(model, language=language)`."""
    return load_model(model, language=language).adapt(
        clips, out, sample_rate=sample_rate, channel=channel, lexicon=lexicon
    )
