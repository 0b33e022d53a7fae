"""Rescoring of close calls by Whisper's decoder, which also knows how common each word is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afr.features.encoder import load_encoder
from afr.search.listening import Recording


@dataclass(frozen=True)
class WhisperJudge:
    model: str
    padding: float = 1.0

    def score(self, recording: Recording, words: Sequence[str]) -> np.ndarray:
        samples, whisper = recording.samples(16000), load_encoder(self.model)
        name = ("judge", self, tuple(words))
        return recording.remember(name, lambda: whisper.word_log_probabilities(samples, words, self.padding))
