"""A transcript, made ready for the search."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from afr.language.markup import stretches
from afr.language.partial_words import pronounce_partial
from afr.language.pronouncer import Pronouncer
from afr.language.spelling import fold
from afr.records import Pronunciations
from afr.search.untidy import Token

_RESTART_REACH = 4  # words after a broken one, among which it may be said in full


@dataclass(frozen=True)
class Script:
    """`words` are those of all the tokens' readings, each with its `pronunciations`."""

    tokens: list[Token] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    pronunciations: list[Pronunciations] = field(default_factory=list)

    def unheard(self, heard: Container[int] = ()) -> list[int]:
        """Return the places of the words that should have been said, but are not among those `heard`."""
        tokens = (token for token in self.tokens if not token.aside)
        missed = (token for token in tokens if not any(reading[0] in heard for reading in token.readings))
        return [word for token in missed for word in token.readings[0]]


def read_script(text: str, pronouncer: Pronouncer) -> Script:
    script, partial = Script(), set()
    for number, stretch in enumerate(stretches(text, pronouncer.own_spellings), 1):
        if stretch.kind == "partial":
            partial.add(len(script.words))
        whole = "" if stretch.kind == "event" else fold(stretch.text)
        for readings in pronouncer.readings(stretch.text) if stretch.kind == "text" else [[(whole,)]]:
            places = []
            for reading in readings:
                places.append(range(len(script.words), len(script.words) + len(reading)))
                script.words.extend(reading)
            script.tokens.append(Token(places, number if stretch.is_aside else 0, stretch.kind == "event"))
    for place, word in enumerate(script.words):
        if place in partial:
            following = script.words[place + 1 : place + 1 + _RESTART_REACH]
            script.pronunciations.append(pronounce_partial(word, following, pronouncer))
        else:
            script.pronunciations.append(pronouncer.word(word) if word else [])
    return script


def joined(scripts: Sequence[Script]) -> Script:
    """Return scripts that are said one after another as one."""
    whole, asides = Script(), 0
    for script in scripts:
        words = len(whole.words)
        for token in script.tokens:
            readings = [[words + word for word in reading] for reading in token.readings]
            whole.tokens.append(token._replace(readings=readings, aside=token.aside and asides + token.aside))
        asides += max((token.aside for token in script.tokens), default=0)
        whole.words.extend(script.words)
        whole.pronunciations.extend(script.pronunciations)
    return whole
