"""Settings for MFCCs and filterbanks, from YAML or from Kaldi's mfcc.conf and fbank.conf."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from afr.errors import InputError
from afr.features.spectral import SpectralSettings
from afr.io.settings import convert, merge_settings
from afr.io.text import read_lines, read_yaml

Value = bool | float | str
# Kaldi's option: (our setting, Kaldi's default)
_SETTINGS: dict[str, tuple[str, Value]] = {
    "sample-frequency": ("rate", 16000),
    "num-mel-bins": ("bins", 23),
    "num-ceps": ("cepstra", 13),
    "use-energy": ("use_energy", True),
    "snip-edges": ("snip_edges", True),
    "low-freq": ("low_freq", 20.0),
    "high-freq": ("high_freq", 0.0),
    "window-type": ("window", "povey"),
    "energy-floor": ("energy_floor", 0.0),
}
# Options that we honour at one value only.
_FIXED: dict[str, Value] = {
    "blackman-coeff": 0.42,
    "cepstral-lifter": 22,
    "channel": -1,
    "dither": 0,
    "frame-length": 25,
    "frame-shift": 10,
    "htk-compat": False,
    "min-duration": 0,
    "output-format": "kaldi",
    "preemphasis-coefficient": 0.97,
    "raw-energy": True,
    "remove-dc-offset": True,
    "round-to-power-of-two": True,
    "subtract-mean": False,
    "use-log-fbank": True,
    "use-power": True,
    "vtln-warp": 1,
}
# Audio is always resampled, the VTLN limits act only with a warp, and the others change no feature.
_WITHOUT_EFFECT = {"allow-downsample", "allow-upsample", "vtln-low", "vtln-high"}
_WITHOUT_EFFECT |= {"debug-mel", "max-feature-vectors", "print-args", "verbose"}
_TRUTH = {"true": True, "t": True, "1": True, "": True, "false": False, "f": False, "0": False}


def read_feature_config(paths: Sequence[Path], kind: str | None = None, rate: int | None = None) -> SpectralSettings:
    """A later file overrides an earlier one, and `kind` and `rate` override all.

    If any file is Kaldi's, what none of them sets has Kaldi's default. Such a file does not say which program it is
    for, so it gives filterbanks if its name or options say so, and else MFCCs.
    """
    place, kaldis = " + ".join(map(str, paths)) or "settings", [path for path in paths if _is_kaldis(path)]
    values = merge_settings(_read_kaldis(path) if path in kaldis else read_yaml(path) for path in paths)
    values |= {name: value for name, value in (("kind", kind), ("rate", rate)) if value}
    if kaldis:
        if str(values.get("kind")).lower() == "fbank" and convert(bool, values.setdefault("use_energy", False), place):
            raise InputError(f"{place}: afr adds no energy to filterbanks; set --use-energy=false")
        values = dict(_SETTINGS.values()) | values
    return convert(SpectralSettings, values, place)


def _option_lines(path: Path) -> list[tuple[int, str]]:
    return [(number, option) for number, line in read_lines(path) if (option := line.partition("#")[0].strip())]


def _is_kaldis(path: Path) -> bool:
    lines = _option_lines(path)
    return any(re.match(r"--\w", line) for _, line in lines) if lines else path.suffix == ".conf"


def _read_kaldis(path: Path) -> dict[str, Any]:
    if other := re.search("plp|pitch|spectrogram", path.name.lower()):
        raise InputError(f"{path}: afr computes no {other[0]} features; give an mfcc.conf or fbank.conf")
    values: dict[str, Any] = {"kind": "fbank"} if re.search("fbank|filterbank", path.name.lower()) else {}
    for number, line in _option_lines(path):
        place, match = f"{path}:{number}", re.fullmatch(r"--([\w-]+)(?:\s*=\s*(\S*))?", line)
        if not match:
            raise InputError(f"{place}: expected one --name=value, found '{line}'; correct it")
        option, text = match[1].lower().replace("_", "-"), (match[2] or "").lower()
        if option in ("use-log-fbank", "use-power"):
            values["kind"] = "fbank"
        if option in _SETTINGS:
            setting, default = _SETTINGS[option]
            values[setting] = str(_parse(text, default, f"{place}: --{option}"))  # text, as YAML gives
        elif option in _FIXED:
            if _parse(text, _FIXED[option], f"{place}: --{option}") != _FIXED[option]:
                only = str(_FIXED[option]).lower()
                raise InputError(f"{place}: afr cannot honour {line}; remove it, or write --{option}={only}")
        elif option not in _WITHOUT_EFFECT:
            raise InputError(f"{place}: afr cannot honour --{option}; remove it")
    return values


def _parse(text: str, like: Value, place: str) -> Value:
    if isinstance(like, bool):
        return convert(bool, _TRUTH.get(text, text), place)
    if isinstance(like, str):
        return text
    number = convert(float, text, place)
    return int(number) if number.is_integer() else number
