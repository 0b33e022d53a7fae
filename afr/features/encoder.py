"""Pretrained models as frozen sources of features, and as judges between words. They need the extra `whisper`."""

from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from afr.errors import InputError

if TYPE_CHECKING:
    from afr.features.wav2vec import Wav2Vec
    from afr.features.whisper import Whisper


@dataclass(frozen=True)
class EncoderSettings:
    """`model` is a name on Hugging Face or a folder. The layers' outputs, counted from 1, stand side by side.

    Whisper was trained on 30 s of sound; `padding` is the faint noise that it gets at each end instead, in seconds.
    """

    model: str = ""
    layers: tuple[int, ...] = ()
    padding: float = 1.0


def _require_extra(model: str) -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError(f"this model builds on {model}; install afr with the extra [whisper]")


@cache
def load_encoder(model: str, device: str = "cpu") -> "Whisper":
    _require_extra(model)
    from afr.features.whisper import Whisper

    return Whisper(model, device)


@cache
def load_judge(model: str) -> "Whisper | Wav2Vec":
    _require_extra(model)
    from transformers import AutoConfig

    from afr.features.pretrained import load_part
    from afr.features.wav2vec import Wav2Vec

    kind = load_part(AutoConfig, model).model_type
    if kind not in ("whisper", "wav2vec2"):
        raise InputError(f"judges: {model} is a {kind} model; give a Whisper or a wav2vec 2.0")
    return load_encoder(model) if kind == "whisper" else Wav2Vec(model)
