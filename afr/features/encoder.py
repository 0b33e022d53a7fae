"""Whisper as a frozen source of features, and as a judge between words. It needs the extra `whisper`."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from afr.errors import InputError

if TYPE_CHECKING:
    from afr.features.whisper import Whisper


@dataclass(frozen=True)
class EncoderSettings:
    """`model` is a name on Hugging Face or a folder. The layers' outputs, counted from 1, stand side by side.

    Whisper was trained on 30 s of sound; `padding` is the faint noise that it gets at each end instead, in seconds.
    """

    model: str = ""
    layers: tuple[int, ...] = ()
    padding: float = 1.0


@cache
def load_encoder(model: str, device: str = "cpu") -> "Whisper":
    try:
        from afr.features.whisper import Whisper
    except ImportError:
        raise InputError(f"this model builds on {model}; install afr with the extra [whisper]") from None
    return Whisper(model, device)
