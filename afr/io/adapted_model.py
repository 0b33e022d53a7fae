"""Writes a copy of a model in which the networks that recognize have other trunks."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from afr.acoustic.weights import HEADS, TRUNK
from afr.errors import InputError
from afr.io.model import DECODER, MANIFEST, Manifest, ModelFolder
from afr.io.stamps import read_stamped, write_stamped
from afr.language.tags import IPA, is_english

if TYPE_CHECKING:
    from afr.decoding.recognizer import Tuning

RECORD = ".afr_adapted"  # the checksum of each file that was written
_ADAPTED, _ORIGINAL, _STAGING = "adapted_", "original_", ".afr_partial_"


class Changes(NamedTuple):
    trunks: Mapping[str, bytes]
    tuning: "Tuning"


def unadapted(manifest: Manifest, network: str) -> str:
    """Return the name of a network as it was before any adapting."""
    return _ORIGINAL + network if _ORIGINAL + network in manifest.networks else network


def _checksum(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()


def _files(folder: Path) -> dict[str, Path]:
    """Hidden files are the system's, or our own records."""
    found = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()}
    return {name.as_posix(): path for name, path in found.items() if not any(p.startswith(".") for p in name.parts)}


def check_output(folder: Path, source: Path) -> None:
    """Refuse any folder but a new or empty one, or an unedited adapted model other than the `source`."""
    if not os.path.lexists(folder):
        nearest = next(parent for parent in folder.absolute().parents if os.path.lexists(parent))
    elif not (nearest := folder).is_dir():
        raise InputError(f"{folder}: is not a folder; give a new folder for the model")
    if folder.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{folder}: is in the model that is being adapted; give a new folder")
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{folder}: cannot be written; give a new folder in a place that can")
    if (folder / RECORD).is_file():
        written = read_stamped(folder / RECORD)
        others = [
            name for name, own in _files(folder).items() if own.is_symlink() or written.get(name) != _checksum(own)
        ]
    else:
        others = [path.name for path in folder.glob("[!.]*")]
    if others:
        raise InputError(f"{folder}: holds {min(others)}, which afr adapt did not write; give a new folder")


@contextmanager
def staged(folder: Path, source: Path) -> Iterator[Path]:
    """Yield a folder to write in. On success, its content takes the place of `folder`'s."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=_STAGING, dir=folder) as staging:
            yield Path(staging)
            check_output(folder, source)
            files, old = _files(Path(staging)), _files(folder)
            # Until the manifest arrives, the folder is no model; at any moment, the record covers all that it holds.
            for name in sorted(old, key=lambda name: name != MANIFEST):
                old[name].unlink()
                with suppress(OSError):  # unless it holds more; the staging folder keeps the model's own
                    old[name].parent.rmdir()
            write_stamped(folder / RECORD, {name: _checksum(path) for name, path in files.items()})
            for name in sorted(files, key=lambda name: name == MANIFEST):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                files[name].replace(folder / name)
    finally:
        if is_new:
            with suppress(OSError):  # unless it now holds the model
                folder.rmdir()


def _copy_parts(source: ModelFolder, manifest: Manifest, folder: Path) -> None:
    files = [source.part(manifest.decoder)] if manifest.decoder else []
    for card in manifest.networks.values():
        files += [source.part(card.folder) / name for name in (TRUNK, HEADS, Path(card.table).name)]
    if manifest.detector:
        files += [source.part(manifest.detector.folder) / name for name in (TRUNK, HEADS)]
    for part in manifest.parts.values():
        files += _files(source.part(part)).values()
    for file in files:
        if not (target := folder / file.relative_to(source.path)).exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)


def _with_changes(source: ModelFolder, changes: Changes, folder: Path) -> Manifest:
    """The new networks take the old ones' names. Analysis and alignment keep the old: they measure the voice."""
    manifest, prefix = source.manifest, f"{_ADAPTED}{Path(source.manifest.language).name}_"
    networks, roles = dict(manifest.networks), manifest.roles
    renamed = {name: _ORIGINAL + name for name in changes.trunks if _ORIGINAL + name not in networks}
    for name, trunk in changes.trunks.items():
        card, target = networks[name], folder / (prefix + Path(name).name)
        target.mkdir(exist_ok=True)
        (target / TRUNK).write_bytes(trunk)
        for file in (HEADS, Path(card.table).name):
            shutil.copyfile(source.part(card.folder) / file, target / file)
        networks[name] = replace(card, folder=target.name)
    write_stamped(folder / (prefix + DECODER), asdict(changes.tuning))
    networks |= {new: manifest.networks[old] for old, new in renamed.items()}
    analyze, align = [renamed.get(name, name) for name in roles.analyze], renamed.get(roles.align, roles.align)
    roles = replace(roles, analyze=analyze, align=align)
    return replace(manifest, networks=networks, roles=roles, decoder=prefix + DECODER)


def write_adapted(folder: Path, model: str | Path, language: str, changes: Changes | None) -> None:
    """Write a whole model, with any changes to it as it serves one language. It may be called again on a folder."""
    source, manifests = ModelFolder(model, language), {MANIFEST: ModelFolder(model).manifest}
    if others := Path(manifests[MANIFEST].other_languages).name:
        manifests[others] = ModelFolder(model, IPA).manifest
    if changes:
        manifests[others if others and not is_english(language) else MANIFEST] = _with_changes(source, changes, folder)
    for name, manifest in manifests.items():
        _copy_parts(source, manifest, folder)
        write_stamped(folder / name, asdict(manifest))
