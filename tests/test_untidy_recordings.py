"""Transcripts that differ from their recordings, and recordings that hold more than speech."""

from pathlib import Path

import numpy as np
import pytest

import afr
from afr.io.audio import read_audio
from afr.language.markup import stretches

RATE = 16000
TIME = np.arange(3 * RATE) / RATE
NOT_SPOKEN = """This recording was made for a reading study at a university in the north. Every volunteer sat in a quiet
room, looked through a window at some ducks, and was given biscuits afterwards. """


def sound(utterance):
    samples = read_audio(Path(utterance.source), RATE)
    return np.pad(samples, (0, -len(samples) % 320))


def align(samples, text):
    return afr.align(samples, text, sample_rate=RATE)


def in_place(found, wanted):
    """Return the share of the wanted words that start within a quarter of a second of where they should."""
    return np.mean([any(w.label == f.label and abs(w.start - f.start) <= 0.25 for f in found) for w in wanted])


def passages(found):
    return [
        doubt.label for doubt in found.doubts if "words) was not heard" in doubt.label or doubt.end > doubt.start + 2
    ]


@pytest.fixture(scope="module")
def reading(sentences):
    """Long and different sentences, since telephone prompts repeat each other."""
    chosen = {}
    for utterance in sentences:
        if len(words := utterance.text.split()) > 6:
            chosen.setdefault(words[1], utterance)
    return list(chosen.values())[:26]


@pytest.mark.parametrize("count", [3, 26])
@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_an_unspoken_passage_is_left_out_and_reported_once(reading, count, place):
    samples, lines = np.concatenate([sound(u) for u in reading[:count]]), [u.text for u in reading[:count]]
    right = align(samples, "\n".join(lines))
    lines.insert(int(place * count), NOT_SPOKEN * (1 if count == 3 else 60))
    found = align(samples, "\n".join(lines))
    assert in_place(found.words, right.words) >= 0.98 and len(found.words) <= len(right.words) + 1
    assert len(passages(found)) == 1 and len(found.doubts) <= len(right.doubts) + 2


@pytest.mark.parametrize("missing", [range(0, 8), range(9, 17), range(18, 26), range(25)])
def test_untranscribed_speech_is_unlabelled_and_reported_once(reading, missing):
    pieces = [sound(u) for u in reading]
    starts, samples = np.cumsum([0, *map(len, pieces)]) / RATE, np.concatenate(pieces)
    right = align(samples, " ".join(u.text for u in reading))
    found = align(samples, " ".join(u.text for n, u in enumerate(reading) if n not in missing))
    first, end = starts[missing.start], starts[missing.stop]
    assert in_place(found.words, [word for word in right.words if not first <= word.start < end]) >= 0.98
    assert not [word for word in found.words if first <= word.start < end]
    assert passages(found) == ["speech that is not in the transcript"]


@pytest.mark.parametrize(
    "text",
    [
        "A: Please enter your password,\nB: followed by the pound key.",
        "SPEAKER 1: Please enter your password\nDr. Smith: (coughs) followed by the pound key [laughter]",
        "[00:00:01] Please <i>enter</i> your {NS} password *sighs* <unk> followed by the pound key",
        "1\n00:00:00,000 --> 00:00:03,000\n>> ALLISON: Please enter your password followed by the pound key",
        "Please enter [your password] (followed by the pound key)",
    ],
)
def test_only_what_was_spoken_becomes_words(sentence, text):
    right, found = afr.align(sentence.source, sentence.text), afr.align(sentence.source, text)
    assert found.words == right.words
    assert found.warnings == right.warnings


@pytest.mark.parametrize("inserted", ["the", "um"])
def test_a_short_word_that_was_not_said_is_left_out_or_doubted(reading, inserted):
    """Casual speakers swallow such words almost as wholly, so one that might have been said stays."""
    doubted = []
    for utterance in reading:
        words = utterance.text.split()
        found = afr.align(utterance.source, " ".join([*words[:4], inserted, *words[4:]]), details=False)
        doubted.append(
            any(inserted in doubt.label.split("'")[1].split() for doubt in found.doubts if "'" in doubt.label)
        )
    assert np.mean(doubted) > 0.65


def test_a_spelling_of_the_users_is_no_speaker():
    assert [one.is_aside for one in stretches("ka: ka\nka: [x]", {"ka:", "[x]"})] == [False]


@pytest.mark.parametrize("seed", range(20))
def test_cutting_out_asides_loses_no_letter(seed):
    pieces = ["ah", "Oh", "NO", " ", " ", "\n", ":", "(", ")", "[", "]", "{", "}", "*", "1", ". ", "\t"]
    text = "".join(np.random.default_rng(seed).choice(pieces, 60))
    assert list(filter(str.isalnum, "".join(one.text for one in stretches(text, ())))) == list(
        filter(str.isalnum, text)
    )


def test_a_word_that_was_said_wrongly_has_its_phones_and_is_doubted(sentence):
    right = afr.align(sentence.source, sentence.text)
    found = afr.align(sentence.source, sentence.text.replace("password", "chimney"))
    assert [word.label for word in found.words] == sentence.text.replace("password", "chimney").split()
    said, written = right.words[3], found.words[3]
    assert said.start - 0.1 <= written.start < written.end <= said.end + 0.1
    assert [p.label for p in found.phones if written.start <= p.start < written.end] == ["CH", "IH1", "M", "N", "IY0"]
    assert any("'chimney' fits badly" in doubt.label for doubt in found.doubts)


@pytest.mark.parametrize("count", [1, 26])
def test_an_unrelated_transcript_is_refused(reading, count):
    with pytest.raises(afr.InputError, match="none of its transcript"):
        align(np.concatenate([sound(u) for u in reading[:count]]), NOT_SPOKEN * count)


def melody():
    pitches = np.repeat(220 * 2 ** (np.array([0, 4, 7, 5, 9, 7, 4, 2, 0, 7]) / 12), len(TIME) // 10)
    phase = 2 * np.pi * np.cumsum(pitches) / RATE
    return sum(np.sin(order * phase) / order for order in range(1, 7)) * np.exp(-4 * (TIME % 0.3)) / 4


OTHER_SOUNDS = {
    "tone": np.sin(2 * np.pi * 440 * TIME) / 3,
    "dialling": (np.sin(2 * np.pi * 697 * TIME) + np.sin(2 * np.pi * 1336 * TIME)) * (TIME % 0.25 < 0.12) / 4,
    "hum": sum(np.sin(2 * np.pi * 60 * order * TIME) / order for order in range(1, 9)) / 8,
    "melody": melody(),
    "hiss": np.random.default_rng(0).normal(0, 0.1, len(TIME)),
}


@pytest.mark.parametrize("name", OTHER_SOUNDS)
def test_music_and_tones_are_not_speech(sentence, name):
    other = OTHER_SOUNDS[name]
    assert not afr.analyze(other, sample_rate=RATE).intervals("phone")
    assert afr.recognize(other, ["oh", "ah", "no", "yes", "shh"], sample_rate=RATE).word is None
    with pytest.raises(afr.InputError, match="holds no speech"):
        align(other, "oh")
    right, found = (align(np.concatenate([a, sound(sentence), a]), sentence.text) for a in (0 * other, other))
    assert in_place(found.words, right.words) == 1 and found.words[-1].end < right.words[-1].end + 0.25


@pytest.mark.parametrize("seconds", [0.005, 0.06, 0.3])
@pytest.mark.parametrize("start", [0.6, 4.6])
def test_a_bang_does_not_change_the_speech_around_it(sentence, seconds, start):
    random = np.random.default_rng(1)
    quiet = np.pad(sound(sentence), RATE) / 100
    quiet += random.normal(0, 1e-5, len(quiet))
    length, loud = int(seconds * RATE), quiet.copy()
    loud[int(start * RATE) :][:length] += random.uniform(-1, 1, length) * np.exp(-3 * np.arange(length) / length)
    before, after = (np.array(afr.analyze(one, sample_rate=RATE).best("manner")) for one in (quiet, loud))
    assert (before != "sil").sum() > 200 and np.mean(before == after) > 0.98
    starts = [[word.start for word in align(one, sentence.text).words] for one in (quiet, loud)]
    np.testing.assert_allclose(*starts, atol=0.021)


def test_a_bang_does_not_hide_a_word_from_the_recognizer(words):
    quiet = np.pad(sound(next(u for u in words if u.text == "september")), RATE // 2) / 100
    quiet[1000:1800] += np.random.default_rng(2).uniform(-1, 1, 800)
    assert afr.recognize(quiet, ["september", "december", "stop"], sample_rate=RATE).word == "september"
