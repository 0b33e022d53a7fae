"""Model folders. model.json names each part and its role; nothing in a folder can run code."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from afr.acoustic.cards import Architecture, NetworkCard
from afr.acoustic.composed_network import ComposedNetwork
from afr.acoustic.detector import SpeechDetector
from afr.acoustic.nasality import NASALITY, with_nasality
from afr.acoustic.network import Network
from afr.acoustic.weights import HEADS, TRUNK, Weights, read_weights, write_weights
from afr.errors import InputError, describe
from afr.io.migration import OLD_CARDS, old_manifest, old_tuning
from afr.io.settings import convert
from afr.io.stamps import read_stamped, write_stamped
from afr.io.tables import read_feature_table
from afr.language.tags import is_english

if TYPE_CHECKING:
    from afr.decoding.recognizer import Recognizer, Tuning

MANIFEST, DECODER, TABLE = "model.json", "decoder.json", "table.yaml"
OTHER_LANGUAGES, _OTHER_DECODER, _IPA_TABLE = "other_languages.json", "other_decoder.json", "ipa_table.yaml"
ANY_LANGUAGE = "mul"  # the tag of a model that has no language of its own
SHIPPED = Path(__file__).parents[1] / "pretrained"
DEFAULT_MODEL, UNIVERSAL_MODEL = "english", "universal"
_NOT_FOR_USE = shutil.ignore_patterns(".*", "curves.tsv", "*.safetensors")  # a step's own records, and float weights


@dataclass(frozen=True)
class Roles:
    """Names of networks: those whose mean is the analysis, the one that aligns, and those that the decoder asks."""

    analyze: list[str] = field(default_factory=list)
    align: str = ""
    recognize: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class DetectorCard:
    architecture: Architecture
    folder: str = "."


@dataclass(frozen=True)
class Manifest:
    """The content of model.json. `decoder` names the file of the search's and the rejection's tuned numbers.

    `other_languages` names a second such file, which serves in place of this one for all languages but English.
    `parts` names the folders of what else was fitted, such as a calibration; each is read by the task that uses it.
    """

    language: str = "en"
    roles: Roles = field(default_factory=Roles)
    decoder: str = ""
    detector: DetectorCard | None = None
    networks: dict[str, NetworkCard] = field(default_factory=dict)
    other_languages: str = ""
    parts: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if unknown := {*self.roles.analyze, self.roles.align, *self.roles.recognize} - {"", *self.networks}:
            raise InputError(f"roles: no network is named '{min(unknown)}'")
        values = [{name: task.values for name, task in self.networks[own].tasks.items()} for own in self.roles.analyze]
        if any(own != values[0] for own in values):
            raise InputError("roles: the networks that analyze must report the same features and values")
        if self.roles.recognize and not self.decoder:
            raise InputError("roles: to recognize, a model needs a decoder")

    @property
    def abilities(self) -> list[str]:
        return [role for role, networks in asdict(self.roles).items() if networks]


def default_model(language: str) -> str:
    return DEFAULT_MODEL if is_english(language) else UNIVERSAL_MODEL


def find_manifest(model: str | Path) -> Path:
    """Return the file that describes a shipped model, given its name, or the model in a folder."""
    shipped = [path.parent.name for path in sorted(SHIPPED.glob(f"*/{MANIFEST}"))]
    if model == UNIVERSAL_MODEL:  # It shares the English model's networks.
        return SHIPPED / DEFAULT_MODEL / OTHER_LANGUAGES
    folder = SHIPPED / model if model in shipped else Path(model)
    for name in (MANIFEST, *OLD_CARDS):
        if os.path.isfile(folder / name):
            return folder / name
    raise InputError(
        f"{model}: not a model; give {', '.join([*shipped, UNIVERSAL_MODEL])}, or a folder such as exp/demo/fast"
    )


class ModelFolder:
    """Reads a model's parts as they are asked for, each once."""

    def __init__(self, model: str | Path, language: str = "en") -> None:
        path = find_manifest(model)
        self.path, self._is_old = path.parent.absolute(), path.name in OLD_CARDS
        self.manifest: Manifest = convert(
            Manifest, old_manifest(path) if self._is_old else read_stamped(path), str(path)
        )
        if self.manifest.other_languages and not is_english(language):
            path = self.part(self.manifest.other_languages)
            self.manifest = convert(Manifest, read_stamped(path), str(path))
        self._networks: dict[str, Network] = {}

    def part(self, name: str) -> Path:
        """Return a file or folder of the model. A name cannot lead out of it."""
        return self.path / Path(name).name.replace("..", "")

    def part_folder(self, name: str) -> Path:
        """Return the folder of one of the `parts`. A model that lacks it borrows the default model's."""
        owner = self if name in self.manifest.parts else _default_folder(self.manifest.language)
        return owner.part(owner.manifest.parts[name])

    def network(self, name: str) -> Network:
        if name not in self._networks:
            card = self.manifest.networks[name]
            folder, kind = self.part(card.folder), ComposedNetwork if card.phone_set.composed else Network
            try:
                weights = read_weights(folder)
                if card.phone_set.composed:
                    weights = with_nasality(weights, self.part_folder(NASALITY))
                network = kind(card, weights, read_feature_table(folder / Path(card.table).name))
                self._networks.setdefault(name, network)  # Threads that load it at once all get the same.
            except (InputError, OSError) as error:
                raise InputError(describe(error)) from None
            except Exception:  # ONNX Runtime's errors share no narrower class.
                raise InputError(f"{folder}: the network is damaged; copy or train the model again") from None
        return self._networks[name]

    def only_network(self) -> str:
        if len(self.manifest.networks) != 1:
            raise InputError(f"{self.path}: is not one network; give the output of a step that trains one")
        return next(iter(self.manifest.networks))

    def detector(self) -> SpeechDetector | None:
        card = self.manifest.detector
        return SpeechDetector(read_weights(self.part(card.folder)), card.architecture.reach) if card else None

    def tuning(self) -> "Tuning":
        from afr.decoding.recognizer import Tuning  # Analysis should not wait for numba.

        if not self.manifest.decoder:
            raise InputError(f"{self.path}: has no decoder; give the output of tune_decoder.py")
        path = self.part(self.manifest.decoder)
        return convert(Tuning, old_tuning(path) if self._is_old else read_stamped(path), str(path))

    def recognizer(self) -> "Recognizer":
        from afr.decoding.recognizer import Recognizer

        tuning = self.tuning()
        return Recognizer(
            tuning.settings, {n: self.network(n) for n in self.manifest.roles.recognize}, tuning.rejection
        )


@cache
def _default_folder(language: str) -> ModelFolder:
    return ModelFolder(DEFAULT_MODEL, language)


def read_network(folder: Path, language: str = "en") -> Network:
    """Return the network of a model that has only one."""
    model = ModelFolder(folder, language)
    return model.network(model.only_network())


def write_network(
    folder: Path, card: NetworkCard, weights: Weights, table: Path, in_ipa: tuple[NetworkCard, Path] | None = None
) -> None:
    """Write a model of one network. `in_ipa` is its card and table for languages other than English."""

    def write(name: str, own: NetworkCard, table: Path, other_languages: str = "") -> None:
        shutil.copyfile(table, folder / own.table)
        roles = Roles(analyze=["network"], align="network" if own.phone_set.units else "")
        language = "en" if name == MANIFEST else ANY_LANGUAGE
        manifest = Manifest(language, roles, networks={"network": own}, other_languages=other_languages)
        write_stamped(folder / name, asdict(manifest))

    write_weights(folder, weights)
    if in_ipa:
        write(OTHER_LANGUAGES, replace(in_ipa[0], table=_IPA_TABLE), in_ipa[1])
    write(MANIFEST, card, table, OTHER_LANGUAGES if in_ipa else "")


def write_detector(folder: Path, weights: Weights, architecture: Architecture) -> None:
    write_weights(folder, weights)
    write_stamped(folder / MANIFEST, asdict(Manifest(detector=DetectorCard(architecture))))


def _copy(source: Path, target: Path, files: Sequence[str]) -> None:
    target.mkdir(exist_ok=True)
    for name in files:
        shutil.copyfile(source / name, target / name)


def combine_models(
    folder: Path,
    networks: Mapping[str, Path],
    roles: Roles,
    *,
    tuning: "Tuning | None" = None,
    detector: Path | None = None,
    language: str = "en",
) -> None:
    """Write a model that holds copies of some models of one network each, as they serve a language, under new names."""
    manifest = Manifest()
    for name, path in networks.items():
        source = ModelFolder(path, language)
        card = source.manifest.networks[source.only_network()]
        _copy(source.part(card.folder), folder / name, (TRUNK, HEADS, card.table))
        manifest.networks[name] = replace(card, folder=name)
        manifest = replace(manifest, language=source.manifest.language)
    if detector and (found := (source := ModelFolder(detector)).manifest.detector):
        _copy(source.part(found.folder), folder / "detector", (TRUNK, HEADS))
        manifest = replace(manifest, detector=replace(found, folder="detector"))
    if tuning:
        write_stamped(folder / DECODER, asdict(tuning))
    write_stamped(folder / MANIFEST, asdict(replace(manifest, roles=roles, decoder=DECODER if tuning else "")))


def join_models(folder: Path, english: Path, others: Path, parts: Mapping[str, Path] | None = None) -> None:
    """Write a model that is one model for English and another for all other languages.

    They share equal files, and the `parts`.
    """
    manifest, other = ModelFolder(english).manifest, ModelFolder(others)
    shutil.copytree(english, folder, ignore=_NOT_FOR_USE, dirs_exist_ok=True)
    for card in other.manifest.networks.values():
        source, target = other.part(card.folder), folder / other.part(card.folder).name
        for name in (TRUNK, HEADS, card.table):
            if (target / name).exists() and (target / name).read_bytes() != (source / name).read_bytes():
                raise InputError(f"{source}: differs from the network of that name in {english}; rename one")
        _copy(source, target, (TRUNK, HEADS, card.table))
    if decoder := other.manifest.decoder and _OTHER_DECODER:
        shutil.copyfile(other.part(other.manifest.decoder), folder / decoder)
    for name, source in (parts or {}).items():
        shutil.copytree(source, folder / name, ignore=_NOT_FOR_USE, dirs_exist_ok=True)
        manifest.parts[name] = name
    in_others = replace(other.manifest, decoder=decoder, detector=manifest.detector, parts=manifest.parts)
    write_stamped(folder / OTHER_LANGUAGES, asdict(in_others))
    write_stamped(folder / MANIFEST, asdict(replace(manifest, other_languages=OTHER_LANGUAGES)))
