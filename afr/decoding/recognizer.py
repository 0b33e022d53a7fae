"""All that recognition needs of a model, ready for any list of words."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

from afr.acoustic.network import Network
from afr.acoustic.recording import LandmarkModel
from afr.decoding.cascade import Decoder, DecoderSettings
from afr.decoding.rejection import Rejection
from afr.errors import InputError
from afr.phonology.rules import Phonology
from afr.records import Lexicon


@dataclass(frozen=True)
class Tuning:
    """The content of a model's decoder.json."""

    settings: DecoderSettings
    rejection: Rejection = field(default_factory=Rejection)


@dataclass(frozen=True)
class Recognizer:
    settings: DecoderSettings
    models: dict[str, LandmarkModel]
    rejection: Rejection

    @property
    def phonology(self) -> Phonology:
        """That of the most detailed scorer, which says what phones a lexicon may use."""
        return self._model_of(self.settings.verifiers[0]).phonology

    def for_phones(self, symbols: Collection[str]) -> "Recognizer":
        """Return a recognizer whose networks have the units of these phones."""
        models = {
            name: own.for_phones(symbols) if isinstance(own, Network) else own for name, own in self.models.items()
        }
        return self if models == self.models else replace(self, models=models)

    @cached_property
    def rivals(self) -> Decoder:
        return self.decoder({phones: [tuple(phones.split())] for phones in self.rejection.rivals})

    def _model_of(self, scorer: str) -> LandmarkModel:
        if (name := self.settings.scorers[scorer].model) not in self.models:
            raise InputError(f"the scorer '{scorer}' needs the model '{name}'; give a folder of that name")
        return self.models[name]

    def decoder(self, lexicon: Lexicon) -> Decoder:
        for name, scorer in self.settings.scorers.items():
            if scorer.model not in self.settings.rescorers:
                self._model_of(name)
        return Decoder(self.models, self.settings, lexicon)
