"""`load_model`, and the `Model` that it returns."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from afr.acoustic.detector import SpeechDetector
from afr.acoustic.recording import Recording
from afr.errors import InputError
from afr.io.limits import ANY_RECORDING, Limit
from afr.io.model import DEFAULT_MODEL, ModelFolder, Roles, default_model, find_manifest
from afr.io.samples import Channel
from afr.language.lexicon import CheckedLexicon
from afr.language.tags import ENGLISH, IPA, standard_tag
from afr.tasks.analysis import Analysis, analyze_recording
from afr.tasks.arguments import (
    Audio,
    AudioSources,
    FileStamp,
    OwnLexicon,
    PathLike,
    as_channel,
    as_path,
    file_stamp,
    lexicon_key,
    list_key,
)

if TYPE_CHECKING:  # The rest is imported on first use, so that analysis does not wait for numba.
    from afr.decoding.recognizer import Recognizer
    from afr.language.expansion import WordGrammar
    from afr.language.pronouncer import Pronouncer
    from afr.phonology.rules import Phonology
    from afr.search.boundary_times import BoundarySettings
    from afr.tasks.adaptation import Adaptation, Adapter, Transcribed
    from afr.tasks.alignment import Alignment
    from afr.tasks.conversation import Conversation
    from afr.tasks.evidence import Instruments
    from afr.tasks.grammar import Grammar
    from afr.tasks.recognition import Recognition, WordList
    from afr.tasks.spotting import Keywords, Spotting
    from afr.tasks.streams import Stream

_ONE_PHRASE = Limit(30, "give one word, phrase or sentence a recording")


class Model:
    """A trained model, with a method for each command. Get one from `load_model`.

    Its parts are read on first use, and it keeps the last few word lists, grammars and lexicons that it prepared.

    Attributes:
        name: The name or folder that it was loaded by.
        language: The tag of the language whose text it reads, such as "en", "pt-br" or "ipa".
        abilities: Which of "analyze", "align" and "recognize" it can do.
    """

    def __init__(self, name: str | Path, language: str = ENGLISH) -> None:
        self.name, self.language, self._given = str(name), standard_tag(language), name
        self._folder = ModelFolder(name, self.language)
        self.abilities = self._folder.manifest.abilities
        self._roles, self._sources = self._folder.manifest.roles, AudioSources()
        self._lexicons: Callable[[tuple | None, Phonology], CheckedLexicon] = lru_cache(2)(self._read_lexicon)
        self._word_lists: Callable[[tuple | None, tuple | None], WordList] = lru_cache(4)(self._prepare_list)
        self._grammars: Callable[[WordGrammar, tuple | None], Grammar] = lru_cache(4)(self._prepare_grammar)
        self._keywords: Callable[[tuple | None, tuple | None], Keywords] = lru_cache(4)(self._prepare_keywords)

    def analyze(self, audio: Audio, *, sample_rate: int | None = None, channel: Channel = None) -> Analysis:
        """Return the probability of each articulatory value and phone, every 10 ms.

        Args:
            audio: A recording's path, bytes or file object, or an array of samples.
            sample_rate: In Hz; needed with an array, and with bytes that are bare 16-bit samples.
            channel: The one to hear, counted from 1. By default, or with "mix", they are mixed.

        Example:
            >>> analysis = afr.load_model().analyze("clips/month.wav")
            >>> analysis.intervals("manner")[0].label
            'fric'
        """
        networks = [self._folder.network(name) for name in self._require("analyze").analyze]
        return analyze_recording(networks, self._recording(audio, sample_rate, channel=channel))

    def align(
        self,
        audio: Audio,
        text: str,
        *,
        sample_rate: int | None = None,
        channel: Channel = None,
        lexicon: OwnLexicon | None = None,
        details: bool = True,
    ) -> "Alignment":
        """Return the times of a transcript's words and phones.

        Args:
            audio: A recording's path, bytes or file object, or an array of samples.
            text: The transcript, as typed. It may hold passages that were not said, and lack some that were.
            sample_rate: In Hz; needed with an array, and with bytes that are bare 16-bit samples.
            channel: The one to hear, counted from 1. By default, or with "mix", they are mixed.
            lexicon: Pronunciations that override the dictionary's: a path, or a dict of words and their phones.
            details: Whether to score each phone, name what was heard and measure its features. It takes longer.

        Example:
            >>> [word.label for word in afr.load_model().align("clips/month.wav", "September!").words]
            ['september']
        """
        from afr.tasks.alignment import align_recording

        if not isinstance(text, str):
            raise InputError(f"text: expected the transcript as a string, found {type(text).__name__}")
        network, own = self._folder.network(self._require("align").align), self.lexicon(lexicon)
        pronouncer = self._pronouncer([text], own, network.phonology)
        recording = self._recording(audio, sample_rate, channel=channel)
        return align_recording(
            network, recording, text, pronouncer, self._boundaries, self._instruments if details else None
        )

    def align_conversation(
        self,
        audio: Audio,
        transcript: PathLike | Iterable[Sequence],
        *,
        tiers: Sequence[str] = (),
        sample_rate: int | None = None,
        channel: Channel = None,
        lexicon: OwnLexicon | None = None,
        details: bool = True,
    ) -> "Conversation":
        """Return each speaker's words and phones. `audio`, `sample_rate`, `lexicon` and `details` are as for `align`.

        Args:
            transcript: The path of a TextGrid, ELAN, CHAT, SRT or VTT file, or (speaker, text, start, end) for each
                utterance. The times may be half a second off, or be left out.
            tiers: Those of a file that hold what is said. By default, all that seem to.
            channel: The one to hear everybody on, counted from 1, or "mix". By default, each speaker's is found.

        Example:
            >>> found = afr.load_model().align_conversation("clips/month.wav", [("A", "September", 0.2, 0.8)])
            >>> found.speakers["A"].words[0].label
            'september'
        """
        from afr.tasks.turns import Listener, align_turns, as_turns

        turns, channel = as_turns(transcript, audio, tiers), as_channel(channel)
        network, own = self._folder.network(self._require("align").align), self.lexicon(lexicon)
        pronouncer = self._pronouncer([turn.text for turn in turns], own, network.phonology)
        listener = Listener(network, self._detector, self._boundaries, self._instruments if details else None)
        name, samples = self._sources.channels(audio, sample_rate, network.front_end.rate)
        return align_turns(listener, name, samples, turns, pronouncer, channel)

    def recognize(
        self,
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
    ) -> "Recognition":
        """Return which word or phrase of a list, or which sentence of a grammar, was said.

        Args:
            audio: A recording's path, bytes or file object, or an array of samples; up to 30 s.
            words: The list, or the path of one. Without it, the words of `lexicon`, or else all English.
            grammar: In place of `words`: the path of a JSGF grammar, or its text.
            sample_rate: In Hz; needed with an array, and with bytes that are bare 16-bit samples.
            channel: The one to hear, counted from 1. By default, or with "mix", they are mixed.
            lexicon: Pronunciations that override the dictionary's: a path, or a dict of words and their phones.
            nbest: How many hypotheses to return.
            reject: Whether the recording may hold noise, or speech outside the list or grammar.
            min_confidence: Reject the best word below this confidence, in place of the model's own threshold.
            prior: Whether the common words of a long list are likelier than its rare ones.

        Example:
            >>> afr.load_model().recognize("clips/month.wav", ["September", "December"]).word
            'September'
        """
        recording = self._recording(audio, sample_rate, _ONE_PHRASE, assume_speech=True, channel=channel)
        return self._choices(words, grammar, lexicon).recognize(recording, nbest, reject, min_confidence, prior)

    def stream(
        self,
        words: Sequence[str] | PathLike | None = None,
        *,
        grammar: PathLike | None = None,
        keywords: Sequence[str] | PathLike | None = None,
        analyze: bool = False,
        sample_rate: int = 16000,
        channels: int = 1,
        channel: Channel = None,
        lexicon: OwnLexicon | None = None,
        nbest: int = 1,
        reject: bool = True,
        min_confidence: float | None = None,
        prior: bool = True,
    ) -> "Stream":
        """Return a `Stream`, which takes live audio in pieces and recognizes each utterance as `recognize` would.

        Args:
            words: As for `recognize`, like `grammar`, `channel` and all that follow it. Without a list or a grammar,
                the stream recognizes only if it has nothing else to do.
            keywords: Words and phrases to find anywhere, as `spot` does.
            analyze: Whether to give the analysis too, in pieces.
            sample_rate: Of the samples that it will be fed, in Hz.
            channels: How many channels those have.

        Example:
            >>> stream = afr.load_model().stream(["September", "December"])
            >>> results = stream.feed(open("clips/month.wav", "rb").read()) + stream.finish()
            >>> [result.text for result in results]
            ['September']
        """
        from afr.tasks.live_analysis import LiveAnalyzer
        from afr.tasks.streams import Consumer, Stream

        listener, others, warnings = None, list[Consumer](), list[str]()
        if analyze:
            networks = [self._folder.network(name) for name in self._require("analyze").analyze]
            others.append(LiveAnalyzer(networks, self._detector))
        if keywords is not None:
            prepared = self.keywords(keywords, lexicon)
            others.append(prepared.spotter(min_confidence))
            warnings += prepared.warnings
        if words is not None or grammar is not None or not others:
            from afr.tasks.listening import Listener

            choices = self._choices(words, grammar, lexicon)
            listener = Listener(choices, self._detector, nbest, reject, min_confidence, prior)
            warnings += choices.warnings
        return Stream(listener, others, warnings, sample_rate, channels, channel)

    def spot(
        self,
        audio: Audio,
        words: Sequence[str] | PathLike,
        *,
        sample_rate: int | None = None,
        channel: Channel = None,
        lexicon: OwnLexicon | None = None,
        min_confidence: float | None = None,
    ) -> "Spotting":
        """Return where the words and phrases of a list are said, among any other speech.

        Args:
            audio: A recording's path, bytes or file object, or an array of samples.
            words: The keywords, or the path of a list of them.
            sample_rate: In Hz; needed with an array, and with bytes that are bare 16-bit samples.
            channel: The one to hear, counted from 1. By default, or with "mix", they are mixed.
            lexicon: Pronunciations that override the dictionary's: a path, or a dict of words and their phones.
            min_confidence: Leave out detections below this confidence, in place of the model's own threshold.

        Example:
            >>> [found.word for found in afr.load_model().spot("clips/month.wav", ["September", "Monday"])]
            ['September']
        """
        keywords = self.keywords(words, lexicon)
        _, pieces = self._sources.pieces(audio, sample_rate, keywords.sample_rate, channel=channel)
        return keywords.spot(pieces, min_confidence)

    def adapt(
        self,
        clips: "Transcribed",
        out: PathLike,
        *,
        sample_rate: int | None = None,
        channel: Channel = None,
        lexicon: OwnLexicon | None = None,
    ) -> "Adaptation":
        """Write a model that recognizes one voice better, and return what that gained on held-out words.

        Args:
            clips: Pairs of a recording and its transcript, or a dict from paths to transcripts.
            out: A new or empty folder, or one that `adapt` wrote. `load_model` takes it.
            sample_rate: In Hz; needed with arrays.
            channel: The channel to hear, counted from 1. By default they are mixed.
            lexicon: Pronunciations that override the dictionary's.
        """
        return self.adapter(lexicon).adapt_pairs(clips, out, sample_rate=sample_rate, channel=channel)

    def adapter(self, lexicon: OwnLexicon | None = None) -> "Adapter":
        """Return the steps of `adapt`, for a caller that aligns the recordings in other processes."""
        from afr.tasks.adaptation import Adapter

        self._require("recognize")
        own = self.lexicon(lexicon)
        return Adapter(self._given, self.language, self._folder, self._recording, self._pronouncer, own)

    def values(self) -> dict[str, list[str]]:
        """Return the features that `analyze` reports, each with its values."""
        first = self._folder.network(self._require("analyze").analyze[0])
        return {feature: task.values for feature, task in first.card.tasks.items()}

    def lexicon(self, path: OwnLexicon | None) -> CheckedLexicon:
        """Return the entries of a lexicon that `align` can use. Its `warnings` name the others."""
        phonology = self._folder.network(self._require("align").align).phonology
        own = self._lexicons(lexicon_key(path), phonology)
        self._pronouncer([], own, phonology)  # Without a lexicon, it refuses a language that it cannot pronounce.
        return own

    def word_list(self, words: Sequence[str] | PathLike | None, lexicon: OwnLexicon | None = None) -> "WordList":
        """Prepare a list ahead of `recognize`, whose arguments these are. Its `warnings` name the guessed words."""
        self._require("recognize")
        return self._word_lists(list_key(words), lexicon_key(lexicon))

    def grammar(self, grammar: PathLike, lexicon: OwnLexicon | None = None) -> "Grammar":
        """Check and prepare a grammar ahead of `recognize`. Its `warnings` name the guessed words."""
        from afr.tasks.grammar import load_grammar

        self._require("recognize")
        return self._grammars(load_grammar(grammar), lexicon_key(lexicon))

    def keywords(self, words: Sequence[str] | PathLike, lexicon: OwnLexicon | None = None) -> "Keywords":
        """Prepare a list ahead of `spot`, whose arguments these are. Its `warnings` name the guessed words."""
        self._require("recognize")
        return self._keywords(list_key(words), lexicon_key(lexicon))

    def _choices(
        self, words: Sequence[str] | PathLike | None, grammar: PathLike | None, lexicon: OwnLexicon | None
    ) -> "WordList | Grammar":
        if words is not None and grammar is not None:
            raise InputError("give words or a grammar, not both")
        return self.word_list(words, lexicon) if grammar is None else self.grammar(grammar, lexicon)

    def _require(self, ability: str) -> Roles:
        if ability not in self.abilities:
            others = " and ".join(self.abilities) or "only run in its recipe"
            raise InputError(f"{self.name}: this model cannot {ability}; it can {others}")
        return self._roles

    def _recording(
        self,
        audio: Audio,
        sample_rate: int | None,
        limit: Limit = ANY_RECORDING,
        *,
        assume_speech: bool = False,
        channel: Channel = None,
    ) -> Recording:
        name, load = self._sources.open(audio, sample_rate, limit, channel)
        return Recording(name, load, self._detector, assume_speech=assume_speech)

    @cached_property
    def _detector(self) -> SpeechDetector | None:
        """A detector knows no language and hears only the telephone's band, so the default model's serves any other."""
        return self._folder.detector() or ModelFolder(DEFAULT_MODEL).detector()

    @cached_property
    def _boundaries(self) -> "BoundarySettings":
        from afr.io.boundaries import PART, read_boundary_settings

        return read_boundary_settings(self._folder.part_folder(PART))

    @cached_property
    def _instruments(self) -> "Instruments":
        from afr.io.adapted_model import unadapted
        from afr.io.diagnosis import PART, read_calibrations
        from afr.tasks.evidence import Instruments

        folder = self._folder  # An adapted network has learned that its voice is right, so it cannot judge it.
        originals = (unadapted(folder.manifest, name) for name in self._roles.recognize)
        others = [name for name in originals if name != self._roles.align]
        calibrations = read_calibrations(folder.part_folder(PART))
        return Instruments(folder.network(self._roles.align), calibrations, lambda: list(map(folder.network, others)))

    @cached_property
    def _recognizer(self) -> "Recognizer":
        return self._folder.recognizer()

    @property
    def _pronouncer(self) -> "type[Pronouncer]":
        from afr.language.registry import pronouncer_of

        return pronouncer_of(self.language)

    def _read_lexicon(self, lexicon: tuple | None, phonology: "Phonology") -> CheckedLexicon:
        from afr.io.lexicon import check_entries, check_lexicon

        if isinstance(lexicon, FileStamp):
            return check_lexicon(lexicon.path, knows=phonology.knows)
        return check_entries(lexicon, phonology.knows) if lexicon else CheckedLexicon()

    def _prepare_grammar(self, grammar: "WordGrammar", lexicon: tuple | None) -> "Grammar":
        from afr.tasks.grammar import Grammar

        return Grammar(self._recognizer, self._pronouncer, grammar, self._lexicons(lexicon, self._recognizer.phonology))

    def _read_list(self, words: tuple | None) -> Sequence[str] | None:
        from afr.io.lexicon import read_word_list

        return read_word_list(words.path, in_ipa=self.language == IPA) if isinstance(words, FileStamp) else words

    def _prepare_list(self, words: tuple | None, lexicon: tuple | None) -> "WordList":
        from afr.tasks.recognition import WordList

        listed = self._read_list(words)
        return WordList(self._recognizer, self._pronouncer, listed, self._lexicons(lexicon, self._recognizer.phonology))

    def _prepare_keywords(self, words: tuple | None, lexicon: tuple | None) -> "Keywords":
        from afr.io.spotter import PART, read_spotter
        from afr.tasks.spotting import Keywords, checked_keywords

        listed = self._prepare_list(tuple(checked_keywords(self._read_list(words))), lexicon)
        return Keywords(listed, self._detector, read_spotter(self._folder.part_folder(PART)))


def load_model(name: PathLike | Model | None = None, *, language: str | None = None) -> Model:
    """Return a model. The last few are kept, so asking again costs nothing until their files change.

    Args:
        name: "english", "universal", "accurate", or a folder that a recipe wrote, such as exp/demo/fast. By default,
            "english" for English and "universal" for any other language.
        language: The tag of the language that is spoken, such as "fr" or "pt-BR", or "ipa" for text in IPA. By
            default, English.

    Example:
        >>> afr.load_model("english").abilities
        ['analyze', 'align', 'recognize']
    """
    if isinstance(name, Model):
        return name if language is None else load_model(name._given, language=language)
    tag = ENGLISH if language is None else standard_tag(language)
    name = default_model(tag) if name is None else name
    path = as_path(name, "model")
    given = name if isinstance(name, str) else path  # Only a string can name a shipped model.
    return _load(given, tag, file_stamp(find_manifest(given), "model"))


@lru_cache(4)
def _load(name: str | Path, language: str, _manifest: FileStamp) -> Model:
    return Model(name, language)
