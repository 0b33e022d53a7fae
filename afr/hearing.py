"""What the commands' networks get to hear of a user's recording: its speech, without bangs, music and tones."""

from functools import cache

from afr.io.model import read_detector
from afr.loading import DEFAULT_MODEL, SHIPPED
from afr.models.detector import SpeechDetector


@cache
def speech_detector() -> SpeechDetector:
    """One detector serves every model, since it knows no language and listens only to the telephone's band."""
    return read_detector(SHIPPED / DEFAULT_MODEL / "detector")
