"""Articulatory feature recognition: `analyze`, `align` and `recognize`, and the first paper's two classifiers."""

import importlib
from typing import TYPE_CHECKING, Any

from afr.privacy import turn_off_telemetry

if TYPE_CHECKING:
    from afr.aligner import Alignment, align
    from afr.analysis import Analysis, analyze
    from afr.errors import InputError
    from afr.models.knn import KnnClassifier
    from afr.models.mlp import MlpClassifier
    from afr.recognizer import Hypothesis, Recognition, recognize
    from afr.records import Interval

__all__ = [
    "Alignment",
    "Analysis",
    "Hypothesis",
    "InputError",
    "Interval",
    "KnnClassifier",
    "MlpClassifier",
    "Recognition",
    "align",
    "analyze",
    "recognize",
]
_MODULES = {
    "aligner": ("Alignment", "align"),
    "analysis": ("Analysis", "analyze"),
    "errors": ("InputError",),
    "models.knn": ("KnnClassifier",),
    "models.mlp": ("MlpClassifier",),
    "recognizer": ("Hypothesis", "Recognition", "recognize"),
    "records": ("Interval",),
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
