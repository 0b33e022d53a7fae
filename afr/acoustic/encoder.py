"""Pretrained models as frozen sources of features, and as rescorers of words. They need the extra `whisper`."""

import threading
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from afr.errors import InputError

if TYPE_CHECKING:
    from afr.acoustic.pretrained import Pretrained

# Threads load one at a time: each would read a copy of its own, and transformers changes torch's defaults meanwhile.
LOADING = threading.RLock()


@dataclass(frozen=True)
class EncoderSettings:
    """`model` is a name on Hugging Face or a folder. The layers' outputs, counted from 1, stand side by side.

    `padding` is the faint noise that it gets at each end, in seconds. Whisper, trained on 30 s of sound, needs some.
    """

    model: str = ""
    layers: tuple[int, ...] = ()
    padding: float = 1.0


def load_pretrained(model: str, device: str = "cpu") -> "Pretrained":
    with LOADING:
        return _load_pretrained(model, device)


@cache
def _load_pretrained(model: str, device: str) -> "Pretrained":
    try:
        from transformers import AutoConfig

        from afr.acoustic.pretrained import load_part
        from afr.acoustic.wav2vec import Wav2Vec
        from afr.acoustic.whisper import Whisper
    except ImportError:
        raise InputError(f"this model builds on {model}; install afr with the extra [whisper]") from None
    kind = load_part(AutoConfig, model, []).model_type
    if kind not in ("whisper", "wav2vec2"):
        raise InputError(f"{model}: is a {kind} model; give a Whisper or a wav2vec 2.0")
    return Whisper(model, device) if kind == "whisper" else Wav2Vec(model, device)
