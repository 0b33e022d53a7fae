"""Whether the vocal folds vibrate, from the signal's periodicity and a network's opinion.

A network learns from dictionaries, so alone it hears voice in a devoiced z or a whisper, and none in a voiced tail.
"""

import numpy as np

from afr.features.level import nearby_maximum
from afr.features.periodicity import Periodicity, periodicity

VOICING = "voicing"
# Log odds of voice: for each unit of strength, each decibel below the level, and each unit of the network's log odds.
_STRENGTH, _DECIBEL, _NETWORK, _BIAS = 8.0, 0.17, 0.46, -3.0
_DOUBT = 0.01  # added to the network's probabilities, so that the signal can overrule it
_LEVEL_REACH = 60  # frames. Any longer, and a loud speaker would set the level for a quiet one.
_SYLLABLE = 20  # frames on either side
_VOWEL_DECIBELS, _VOWEL_STRENGTH = -20, 0.9  # what a voiced syllable reaches somewhere
_WHISPER = 100  # log odds for each unit of strength by which it falls short
_BESIDE_SPEECH = 15  # frames over which voice may run into a pause. Whatever repeats beyond them is a hum or a tone.
_NO_SOUND = -150  # decibels


def heard_voicing(expected: np.ndarray, periodic: Periodicity) -> np.ndarray:
    """Return (frames, 3): voiced, voiceless and silence, given a network's probabilities of the same.

    A frame depends on the 0.8 s to either side, but hardly on more than 0.2 s ahead.
    """
    with_neighbours = np.arange(-1, len(expected) + 1).clip(0, len(periodic.strength) - 1)
    strength, decibels = (own[with_neighbours] for own in periodic)
    strength = (strength[:-2] + 2 * strength[1:-1] + strength[2:]) / 4
    speech = 1 - expected[:, 2]
    level = nearby_maximum(np.where(speech > 0.5, decibels[1:-1], _NO_SOUND), _LEVEL_REACH)
    # A frame counts as no louder than the one before: voice takes some periods to build up, and a burst does not.
    loudness = np.minimum(np.minimum(decibels[:-2], decibels[1:-1]) - level, 0)
    opinion = np.log((expected[:, 0] + _DOUBT) / (1 - expected[:, 0] + _DOUBT))
    log_odds = _STRENGTH * strength + _DECIBEL * loudness + _NETWORK * opinion + _BIAS
    # A whispered vowel's formants ring for long enough to seem periodic, but never as clearly as a voice.
    clearest = nearby_maximum(strength * (loudness > _VOWEL_DECIBELS), _SYLLABLE)
    log_odds -= _WHISPER * np.maximum(_VOWEL_STRENGTH - clearest, 0)
    voiced = np.minimum(1 / (1 + np.exp(-log_odds.clip(-30))), nearby_maximum(speech, _BESIDE_SPEECH))
    silence = np.minimum(expected[:, 2], 1 - voiced)
    return np.stack([voiced, 1 - voiced - silence, silence], axis=1)


class LiveVoicing:
    """`heard_voicing` for a stream, of which it keeps only what later frames depend on."""

    def __init__(self, rate: int) -> None:
        self._rate, self._samples, self._earlier = rate, np.zeros(0, np.float32), np.zeros((0, 3), np.float32)

    def feed(self, samples: np.ndarray) -> None:
        self._samples = np.concatenate([self._samples, samples])

    def next_frames(self, expected: np.ndarray, count: int) -> np.ndarray:
        """Return `count` frames, given a network's probabilities for them and for any that lie ahead."""
        first, size, expected = len(self._earlier), self._rate // 100, np.concatenate([self._earlier, expected])
        heard = heard_voicing(expected, periodicity(self._samples[: len(expected) * size], self._rate))
        kept = max(first + count - _LEVEL_REACH - _SYLLABLE, 0)
        self._earlier, self._samples = expected[kept : first + count], self._samples[kept * size :]
        return heard[first : first + count]
