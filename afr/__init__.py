"""`load_model`, `analyze`, `align` and `recognize`, and the first paper's two classifiers."""

import importlib
from typing import TYPE_CHECKING, Any

from afr.privacy import turn_off_telemetry

if TYPE_CHECKING:
    from afr.calls import adapt, align, align_conversation, analyze, recognize, spot
    from afr.classifiers.knn import KnnClassifier
    from afr.classifiers.mlp import MlpClassifier
    from afr.errors import InputError
    from afr.io.annotation import Turn
    from afr.model import Model, load_model
    from afr.records import Interval
    from afr.tasks.adaptation import Adaptation
    from afr.tasks.alignment import Alignment
    from afr.tasks.analysis import Analysis
    from afr.tasks.conversation import Conversation
    from afr.tasks.listening import Result
    from afr.tasks.live_analysis import AnalysisPiece
    from afr.tasks.recognition import Hypothesis, Recognition
    from afr.tasks.spotting import Detection, Spotting
    from afr.tasks.streams import Stream

__all__ = [
    "Adaptation",
    "Alignment",
    "Analysis",
    "AnalysisPiece",
    "Conversation",
    "Detection",
    "Hypothesis",
    "InputError",
    "Interval",
    "KnnClassifier",
    "MlpClassifier",
    "Model",
    "Recognition",
    "Result",
    "Spotting",
    "Stream",
    "Turn",
    "adapt",
    "align",
    "align_conversation",
    "analyze",
    "load_model",
    "recognize",
    "spot",
]
_MODULES = {
    "calls": ("adapt", "align", "align_conversation", "analyze", "recognize", "spot"),
    "classifiers.knn": ("KnnClassifier",),
    "classifiers.mlp": ("MlpClassifier",),
    "errors": ("InputError",),
    "io.annotation": ("Turn",),
    "tasks.spotting": ("Detection", "Spotting"),
    "tasks.listening": ("Result",),
    "tasks.live_analysis": ("AnalysisPiece",),
    "tasks.streams": ("Stream",),
    "model": ("Model", "load_model"),
    "records": ("Interval",),
    "tasks.adaptation": ("Adaptation",),
    "tasks.alignment": ("Alignment",),
    "tasks.analysis": ("Analysis",),
    "tasks.conversation": ("Conversation",),
    "tasks.recognition": ("Hypothesis", "Recognition"),
}

turn_off_telemetry()


def __getattr__(name: str) -> Any:
    """Import on first use: `afr --help` should not wait for numba, nor `analyze` need torch."""
    for module, names in _MODULES.items():
        if name in names:
            try:
                return getattr(importlib.import_module(f"afr.{module}"), name)
            except ModuleNotFoundError as error:
                raise ImportError(f"afr.{name} needs {error.name}; install afr with the extra [recipes]") from error
    raise AttributeError(f"module 'afr' has no attribute '{name}'")
