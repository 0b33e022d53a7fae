"""Adapts a model to one voice, and measures what that gains on clips that were held out."""

import reprlib
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from afr.acoustic.cards import NetworkCard
from afr.acoustic.recording import Recording
from afr.adaptation.clips import RATE, SAMPLES_A_FRAME, Clip, cut_clips, misfits, misread, runs
from afr.adaptation.excerpts import Phrase
from afr.adaptation.fine_tuning import FineTuner, FineTuning
from afr.adaptation.retuning import retuned
from afr.decoding.recognizer import Recognizer
from afr.errors import InputError, TooShortError
from afr.features.spectral import FRAME_SHIFT
from afr.io.adapted_model import Changes, check_output, staged, unadapted, write_adapted
from afr.io.boundaries import PART as BOUNDARIES
from afr.io.boundaries import read_boundary_settings
from afr.io.limits import Limit
from afr.io.model import ModelFolder
from afr.language.lexicon import CheckedLexicon, without_stress
from afr.language.pronouncer import Pronouncer
from afr.language.script import read_script
from afr.language.tags import is_english
from afr.phonology.views import SEQUENCE
from afr.records import Interval, Lexicon, Seconds
from afr.tasks.alignment import NothingHeard, align_recording
from afr.tasks.arguments import Audio, PathLike, as_path
from afr.tasks.recognition import WordList
from afr.workflow.jobs import cores

Transcribed = Mapping[PathLike, str] | Iterable[tuple[Audio, str]]
SETTINGS = FineTuning()
MOST_SPEECH = Limit(1800, "a few minutes are enough")
_ONE_IN = 5  # clips is held out
_MOST_HELD_OUT, _SHORTEST_TESTED = 40, 20  # clips, and a word's frames
_LAST_SHARE = 0.3  # of the most updates, for the held-out clips once they have served
_ONE_WORD = 2.5  # seconds in which a transcript of one word is believed
_POOR_FIT = 9.0  # On dev, the median misfit of right transcripts is 2 to 4, and of others 15 to 20.


@dataclass(frozen=True)
class Adaptation:
    """`seconds` of speech were learned from. Words were `held_out` at first, to count the errors on them.

    If adapting did harm, the model in `folder` is not `adapted`: it is a copy of the original. `warnings` say if it
    did not help, and name what was left out.
    """

    folder: Path
    seconds: Seconds
    held_out: int
    errors_before: int
    errors_after: int
    adapted: bool
    warnings: list[str]

    @property
    def helped(self) -> bool:
        return self.adapted and self.errors_after < self.errors_before


def as_pairs(clips: Transcribed) -> Iterator[tuple[Audio, str]]:
    is_many = isinstance(clips, Iterable) and not isinstance(clips, str | bytes)
    pairs: Any = clips.items() if isinstance(clips, Mapping) else clips if is_many else [clips]
    for pair in pairs:
        if not (isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[1], str)):
            raise InputError(f"clips: expected pairs of a recording and its transcript, found {reprlib.repr(pair)}")
        yield pair[0], pair[1]


def _is_clearly_more(count: int, other: int) -> bool:
    """A sign test, on the words that only one of two models gets right."""
    return count - other > 1.5 * np.sqrt(count + other)


def _judges_well(card: NetworkCard) -> bool:
    """The limits of a fit were chosen with a composed network, and one without an encoder is quick."""
    return card.phone_set.composed and not card.has_adapted_encoder


class Adapter:
    """Adapts the `model` of that name or folder. `open_audio` takes audio, a `sample_rate` and a `limit`."""

    def __init__(
        self,
        model: str | Path,
        language: str,
        folder: ModelFolder,
        open_audio: Callable[..., Recording],
        pronouncer: type[Pronouncer],
        own: CheckedLexicon,
    ) -> None:
        self._model, self._language, self._folder = model, language, folder
        self._open, self._pronouncer, self._own = partial(open_audio, limit=MOST_SPEECH), pronouncer, own
        self._boundaries = read_boundary_settings(folder.part_folder(BOUNDARIES))
        self._networks = {name: folder.network(name) for name in folder.manifest.roles.recognize}
        for network in self._networks.values():
            if not network.card.architecture or network.front_end.is_encoder or SEQUENCE not in network.views:
                raise InputError(f"{model}: cannot be adapted; give a shipped model, or egs/phonebook's fast")

    def check_output(self, out: PathLike) -> Path:
        check_output(folder := as_path(out, "out"), self._folder.path)
        return folder

    def clips(self, audio: Audio, text: str, **options: object) -> tuple[list[Clip], list[str]]:
        """Return the clips of a recording with its transcript, and warnings that do not name it."""
        recording = self._open(audio, **options)
        network, samples = self._folder.network(self._folder.manifest.roles.align), recording.samples(RATE)
        pronouncer = self._pronouncer([text], self._own, network.phonology)
        try:
            found = align_recording(network, recording, text, pronouncer, self._boundaries, None)
            words, doubts = found.words, found.doubts
        except NothingHeard:
            words, doubts = [], []
        script = read_script(text, pronouncer)
        if len(script.words) == 1 and recording.seconds <= _ONE_WORD and (doubts or not words):
            # The aligner knows this voice no better than the recognizer. Whether it is the word is judged later.
            words, doubts = [Interval(0, recording.seconds, script.words[0])], []
        warnings = [warning for warning in pronouncer.warnings() if warning not in self._own.warnings]
        if not words:
            warnings.append("none of its transcript was heard, so it is left out")
        return list(cut_clips(recording.key, samples, words, doubts)), warnings

    def aligned_clips(
        self, audio: Audio, words: Sequence[Interval], doubts: Sequence[Interval], **options: object
    ) -> list[Clip]:
        """Return the clips of a recording that has been aligned already."""
        recording = self._open(audio, **options)
        return list(cut_clips(recording.key, recording.samples(RATE), words, doubts))

    def adapt_pairs(self, transcribed: Transcribed, out: PathLike, **options: object) -> Adaptation:
        warnings = list(self._own.warnings)

        def all_clips() -> Iterator[Clip]:
            for number, (audio, text) in enumerate(as_pairs(transcribed), 1):
                name = str(audio) if isinstance(audio, str | Path) else f"recording {number}"
                clips, own = self.clips(audio, text, **options)
                warnings.extend(f"{name}: {warning}" for warning in own)
                yield from (clip._replace(name=name) for clip in clips)

        result = self.adapt(all_clips(), out)
        return replace(result, warnings=warnings + result.warnings)

    def adapt(self, found: Iterable[Clip], out: PathLike, jobs: int | None = None) -> Adaptation:
        """Each network is trained in a thread of its own."""
        folder, clips = self.check_output(out), _within_limit(found)
        texts = [[word.text for word in clip.words] for clip in clips]
        words = sorted({word for text in texts for word in text if not word.endswith("-")})  # none that was broken off
        pronouncer = self._pronouncer(words, self._own, self._folder.recognizer().phonology)
        lexicon = {word: own for word in words if (own := pronouncer.text(word))}
        clips = _enough(_only(clips, (word in lexicon for text in texts for word in text)))
        texts = [[word.text for word in clip.words] for clip in clips]
        tuners = {name: FineTuner(network, lexicon, texts, SETTINGS) for name, network in self._networks.items()}
        tuning = self._folder.tuning()
        if all(unadapted(self._folder.manifest, name) == name for name in tuners):
            tuning = retuned(tuning)
        with threadpool_limits(1), staged(folder, self._folder.path) as staging:
            clips, fits, warnings = self._screened(clips, lexicon, tuners)
            order = np.random.default_rng(0).permutation(len(clips))
            count = min(len(clips) // _ONE_IN, _MOST_HELD_OUT)
            held_out, rest = ([clips[number] for number in part] for part in np.split(order, [count]))

            def train(own: Sequence[Clip], share: float) -> None:
                work = [(tuner, [self._phrase(name, clip) for clip in own]) for name, tuner in tuners.items()]
                with ThreadPoolExecutor(jobs or cores()) as pool:
                    list(pool.map(lambda pair: pair[0].train(pair[1], share), work))
                trunks = {name: tuner.exported_trunk() for name, tuner in tuners.items()}
                write_adapted(staging, self._model, self._language, Changes(trunks, tuning))

            train(rest, 1)
            models = (self._folder, ModelFolder(staging, self._language))
            before, after = (self._errors(model.recognizer(), lexicon, held_out) for model in models)
            mended, broken = int((before & ~after).sum()), int((after & ~before).sum())
            if adapted := not _is_clearly_more(broken, mended) and (fits or _is_clearly_more(mended, broken)):
                train([*held_out, *rest[:count]], _LAST_SHARE)
            else:
                shutil.rmtree(staging)
                staging.mkdir()
                write_adapted(staging, self._model, self._language, None)
        seconds = sum(word.end - word.first for clip in clips for word in clip.words) * FRAME_SHIFT
        result = Adaptation(folder, round(seconds, 2), len(before), int(before.sum()), int(after.sum()), adapted, [])
        return replace(result, warnings=warnings if result.helped else [*warnings, _why_no_help(result, fits)])

    def _recording(self, samples: np.ndarray) -> Recording:
        return self._open(samples, sample_rate=RATE, assume_speech=True)

    def _phrase(self, network: str, clip: Clip) -> Phrase:
        return Phrase(self._recording(clip.samples).hear(self._networks[network].front_end).features, clip.words)

    def _screened(
        self, clips: Sequence[Clip], lexicon: Lexicon, tuners: Mapping[str, FineTuner]
    ) -> tuple[list[Clip], bool, list[str]]:
        """Return the clips without their misread words, whether most words fit, and the warnings."""
        aligner = self._folder.manifest.roles.align  # It has heard the most kinds of voice.
        judge = max(tuners, key=lambda name: (_judges_well(self._networks[name].card), name == aligner))
        losses = [loss for clip in clips for loss in tuners[judge].word_losses(self._phrase(judge, clip))]
        words = [(clip, word) for clip in clips for word in clip.words]
        misfit = misfits(losses, [len(lexicon[word.text][0]) for _, word in words])
        wrong = misread([word.text for _, word in words], misfit)
        warnings = [
            f"{clip.name}: at {clip.start + word.first * FRAME_SHIFT:.2f} s, '{word.text}' seems not to be what was "
            "said, so it is left out"
            for (clip, word), is_wrong in zip(words, wrong)
            if is_wrong
        ]
        return _enough(_only(clips, ~wrong)), bool(np.median(misfit) < _POOR_FIT), warnings

    def _errors(self, recognizer: Recognizer, lexicon: Lexicon, clips: Sequence[Clip]) -> np.ndarray:
        """Return which words are taken for others, among all the transcripts' and the model's common words."""
        common = {f"/{phones}/": [tuple(phones.split())] for phones in recognizer.rejection.rivals}
        if recognizer.settings.rescorers and is_english(self._language):  # Those know a word by its spelling.
            common = dict(islice(self._pronouncer.dictionary().items(), len(common)))
        entries = common | lexicon
        choices, sounds = WordList(recognizer, self._pronouncer, None, CheckedLexicon(entries)), without_stress(entries)
        errors = []
        for clip in clips:
            shortest = min(_SHORTEST_TESTED, max(word.end - word.first for word in clip.words))
            for word in (word for word in clip.words if word.end - word.first >= shortest):
                frames = word.with_margins()
                recording = self._recording(
                    clip.samples[frames.start * SAMPLES_A_FRAME : frames.stop * SAMPLES_A_FRAME]
                )
                try:
                    heard = choices.recognize(recording, 1, False, None, False).hypotheses[0].word
                    errors.append(set(sounds[heard]).isdisjoint(sounds[word.text]))
                except TooShortError:
                    errors.append(True)
        return np.array(errors, bool)


def _within_limit(clips: Iterable[Clip]) -> list[Clip]:
    kept, samples = [], 0
    for clip in clips:
        MOST_SPEECH.check((samples := samples + len(clip.samples)) / RATE, "the speech to adapt to")
        kept.append(clip)
    return kept


def _only(clips: Sequence[Clip], wanted: Iterable[bool]) -> list[Clip]:
    """Return the clips with only some of all their words. One that loses a word in its middle becomes two."""
    flags = iter(wanted)
    return [clip._replace(words=run) for clip in clips for run in runs([word for word in clip.words if next(flags)])]


def _enough(clips: list[Clip]) -> list[Clip]:
    if len(clips) < _ONE_IN:
        raise InputError(
            f"too little transcribed speech to adapt to: found {len(clips)} usable words or phrases, and "
            f"{_ONE_IN} are the least; give about a minute"
        )
    return clips


def _why_no_help(result: Adaptation, fits: bool) -> str:
    if not result.adapted:
        cause = "it added errors" if fits else "most transcripts do not fit their speech"
        return f"adapting did not help: {cause}, so {result.folder} is the model as it was; check the transcripts"
    if not result.errors_before:
        return "adapting did not help on the held-out words: the model made no errors on them as it was"
    return "adapting did not help on the held-out words; give more speech, with the words that you need"
