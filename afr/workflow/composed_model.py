"""Writes a trained composed network as a model for English, and as one for all other languages."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from afr.acoustic.cards import FrameTask, NetworkCard, PhoneSet
from afr.acoustic.weights import Weights
from afr.io.model import write_network
from afr.io.tables import read_feature_table
from afr.io.text import read_text
from afr.phonology.inventory import nearest_unit, with_units
from afr.phonology.sounds import alphabet
from afr.phonology.table import SILENCE, UNIVERSAL, FeatureTable
from afr.phonology.views import PHONE
from afr.search.graph import STATES
from afr.training.calibration import calibrate_own_heads
from afr.training.composed_training import ComposedSettings, ComposedTargets
from afr.training.multilingual import Inventory
from afr.training.network import SequenceNetwork
from afr.workflow.network import FeatureFolder, exported

_CORE, _ANALYZED = 40, 110  # the commonest units in IPA
_FIRST_FEATURES = 11  # those that a word network reports too, before the phone


def _by_spread(inventory: Inventory) -> list[str]:
    """Return the units in IPA, those first that are common in many languages."""
    shares = np.sqrt(inventory.counts / inventory.counts.sum(axis=1, keepdims=True)).sum(axis=0)
    ranked = [inventory.units[number] for number in np.argsort(-shares, kind="stable")]
    return [unit for table, unit in ranked if table.names_are_ipa and unit != SILENCE]


def _phone_task(table: FeatureTable) -> FrameTask:
    """In IPA, a closure alone has the name of its stop."""
    closures = table.classes["CLOSURE"] if table.names_are_ipa else ()
    phones = [*(unit for unit in table.rows if unit not in closures), SILENCE]
    names = [nearest_unit(table, unit[0], phones[:-1]) if unit in closures else unit for unit in [SILENCE, *table.rows]]
    return FrameTask(phones, tuple(phones.index(name) for name in names for _ in range(STATES)))


def _tasks(table: FeatureTable) -> dict[str, FrameTask]:
    features = [(name, FrameTask([*values, SILENCE])) for name, values in alphabet().reported.items()]
    return dict([*features[:_FIRST_FEATURES], (PHONE, _phone_task(table)), *features[_FIRST_FEATURES:]])


def write_composed_model(
    folder: Path,
    network: SequenceNetwork,
    targets: ComposedTargets,
    settings: ComposedSettings,
    features: FeatureFolder,
    alignment: Path,
) -> None:
    trunk, arrays = exported(network, network.trunk.inputs)
    arrays = calibrate_own_heads(arrays, alphabet().reported, settings) | targets.arrays()

    def card(table: FeatureTable, phone_set: PhoneSet) -> NetworkCard:
        return replace(features.card(settings.network, _tasks(table)), phone_set=phone_set)

    rules, inventory = json.loads(read_text(alignment / "rules.json")), targets.inventory
    heard = [unit for table, unit in inventory.units if not table.names_are_ipa or unit == SILENCE]
    english = card(read_feature_table(alignment / "table.yaml"), PhoneSet(heard, **rules, composed=True))
    ranked, bare = _by_spread(inventory), read_feature_table(UNIVERSAL)
    table = with_units(bare, ranked[:_ANALYZED])
    phone_set = PhoneSet(list(table.rows), list(bare.rules), rules["max_changes"], True, ranked[:_CORE])
    write_network(
        folder, english, Weights(trunk, arrays), alignment / "table.yaml", (card(table, phone_set), UNIVERSAL)
    )
