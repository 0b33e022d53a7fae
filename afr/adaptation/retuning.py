"""The decoder's numbers for adapted networks. A minute of speech is too little to tune them, so they come from dev."""

from dataclasses import replace

from afr.decoding.cascade import DecoderSettings
from afr.decoding.recognizer import Tuning
from afr.decoding.rejection import Calibration, Measures
from afr.phonology.views import SEQUENCE

_LOG_ODDS = 1.0  # against being on the list, so that fewer of the voice's other words are accepted
_LONGEST_LIST = 30  # On a longer one, the words that were heard are too few to attract much.


def _warier(calibration: Calibration) -> Calibration:
    def shifted(alternatives: dict[str, Measures]) -> dict[str, Measures]:
        return {name: own | {"bias": own.get("bias", 0) - _LOG_ODDS} for name, own in alternatives.items()}

    quick, thorough, ordinary = map(shifted, (calibration.quick, calibration.thorough, calibration.ordinary))
    return replace(calibration, quick=quick, thorough=thorough, ordinary=ordinary, grammar_bias=-_LOG_ODDS)


def _for_adapted_networks(settings: DecoderSettings) -> DecoderSettings:
    """Only the sequence view was trained, so a stage of other views may still narrow the choice, but not end it."""
    adapted = {name for name, own in settings.scorers.items() if SEQUENCE in own.transition}
    scorers = {
        name: replace(own, crossing_bonus=min(own.crossing_bonus, 0.0)) if name in adapted else own
        for name, own in settings.scorers.items()
    }
    systems = {
        name: [replace(stage, stop_at=None) if adapted.isdisjoint(stage.scorers) else stage for stage in stages]
        for name, stages in settings.systems.items()
    }
    return replace(settings, scorers=scorers, systems=systems)


def retuned(tuning: Tuning) -> Tuning:
    """An adapted network misses fewer of the voice's sounds, and needs no bonus for hearing one.

    It is also surer of the words that it heard, even where the voice says one that is only like them.
    """
    calibrations = [_warier(own) if own.list_size <= _LONGEST_LIST else own for own in tuning.rejection.calibrations]
    rejection = replace(tuning.rejection, calibrations=calibrations)
    return replace(tuning, settings=_for_adapted_networks(tuning.settings), rejection=rejection)
