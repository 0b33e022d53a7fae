"""Opens models of formats 1 and 2, which have no model.json. Their files are only read.

Such a model is a recognizer (decoder.json), an ensemble (ensemble.json) or one network (network.json). The first two
list folders that hold a network each. Format 1 lacks only settings that have defaults.
"""

from pathlib import Path
from typing import Any

from afr.errors import InputError
from afr.io.stamps import read_stamped

OLD_CARDS = ("decoder.json", "ensemble.json", "network.json")
_REJECTION_WEIGHTS = ("gap", "gap_a_phone", "log_phones", "audible", "bias")


def _network(folder: Path, name: str) -> dict[str, Any]:
    card = read_stamped(folder / Path(name).name / "network.json")["card"]
    parts = {"front_end": ("spectral", "encoder"), "phone_set": ("units", "rules", "max_changes")}
    grouped = {part: {key: card[key] for key in keys if key in card} for part, keys in parts.items()}
    return {"folder": name, "reach": card["reach"], "tasks": card["tasks"], **grouped}


def _manifest(card: Path) -> dict[str, Any]:
    if card.name == "network.json":
        network = _network(card.parent, ".")
        roles = {"analyze": ["network"], "align": "network" if network["phone_set"].get("units") else ""}
        return {"networks": {"network": network}, "roles": roles}
    names = read_stamped(card)["networks"]
    networks = {name: _network(card.parent, name) for name in names}
    if card.name == "ensemble.json":
        return {"networks": networks, "roles": {"analyze": names}}
    roles = {"analyze": names[-1:], "align": names[-1] if names else "", "recognize": names}
    return {"networks": networks, "roles": roles, "decoder": card.name}


def old_manifest(card: Path) -> dict[str, Any]:
    """Return what model.json would hold, given the first of the OLD_CARDS that a folder has."""
    try:
        return _manifest(card)
    except (KeyError, TypeError):
        raise InputError(f"{card.parent}: damaged; copy or train the model again") from None


def old_tuning(path: Path) -> dict[str, Any]:
    """Return what decoder.json would hold now."""
    content = read_stamped(path)
    try:
        weights, threshold = content["rejection"]["weights"], content["rejection"]["threshold"]
        calibration = {"quick": {"other": dict(zip(_REJECTION_WEIGHTS, weights))}, "threshold": threshold}
        return {"settings": content["settings"], "rejection": {"calibrations": [calibration]}}
    except (KeyError, TypeError):
        raise InputError(f"{path}: damaged; copy or train the model again") from None
