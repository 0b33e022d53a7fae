"""The decoder's numbers for adapted networks. A minute of speech is too little to tune them, so they come from dev."""

from dataclasses import replace

from afr.decoding.recognizer import Tuning
from afr.decoding.rejection import Calibration, Measures

_LOG_ODDS = 1.0  # against being on the list, so that no more of the voice's other words are accepted than before
_LONGEST_LIST = 30  # On a longer one, the words that were heard are too few to attract much.


def _warier(calibration: Calibration) -> Calibration:
    def shifted(alternatives: dict[str, Measures]) -> dict[str, Measures]:
        return {name: own | {"bias": own.get("bias", 0) - _LOG_ODDS} for name, own in alternatives.items()}

    quick, thorough, ordinary = map(shifted, (calibration.quick, calibration.thorough, calibration.ordinary))
    return replace(calibration, quick=quick, thorough=thorough, ordinary=ordinary)


def retuned(tuning: Tuning) -> Tuning:
    """An adapted network misses fewer of the voice's sounds, and needs no bonus for hearing one.

    It is also surer of the words that it heard, even where the voice says one that is only like them.
    """
    settings, rejection = tuning.settings, tuning.rejection
    scorers = {
        name: replace(own, crossing_bonus=min(own.crossing_bonus, 0.0)) for name, own in settings.scorers.items()
    }
    calibrations = [_warier(own) if own.list_size <= _LONGEST_LIST else own for own in rejection.calibrations]
    return replace(
        tuning, settings=replace(settings, scorers=scorers), rejection=replace(rejection, calibrations=calibrations)
    )
