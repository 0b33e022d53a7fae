"""Second thoughts about the places where the search found a transcript and its recording to differ."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from afr.phonology.rules import Phonology, Variant
from afr.search.alignment import GAP, Aligned, TranscriptGraph, by_word
from afr.search.untidy import Token, UntidyGraph

_BEAM = 400.0
_CONTEXT = 500  # frames on either side that show how well this voice fits as a rule
_FEW = 3  # tokens: so many may have been said wrongly, or swallowed
_MANY = 300  # tokens that are tried against a stretch of speech as a whole
_PACE = 3, 35  # frames of speech that a unit can take, on average
_FRAMES_A_UNIT = 8
_UNIT_EVIDENCE = 1.8  # the misfit a frame below which a unit speaks for its word
_RELATED = 0.8  # of the misfit that the same sounds have in another order
_GOOD_FIT, _POOR_ASIDE = 1.5, 2.0  # misfit a frame
_BENEFIT_OF_DOUBT = 2.5  # times the allowed misfit, up to which a lone word is kept, and may be said to fit badly
_MOST_BURDEN = 150.0  # the misfit that right words may take on, to make room for others
_LONG_PASSAGE, _LONGEST_EVENT = 150, 800  # frames


class Gap(NamedTuple):
    """What lies between two heard words: the `unheard` tokens, asides aside, and the path's `units` there."""

    unheard: list[int]
    units: list[Aligned]


@dataclass
class _Island:
    """Words in a row, with the units that were not heard and the frames that were not written since the last."""

    text_before: int
    speech_before: int
    units: list[Aligned]


def _placed(path: Sequence[Aligned], words: Sequence[int], first: int) -> list[Aligned]:
    """Return the path of some words through an excerpt, in the terms of the whole transcript and recording."""
    return [Aligned(words[u.word] if u.word != GAP else GAP, u.unit, first + u.first, first + u.end) for u in path]


class Review:
    """`misfits` says how far each frame's score on the path lies below its best; `path` improves with each method."""

    def __init__(
        self,
        tokens: Sequence[Token],
        words: Sequence[Sequence[Variant]],
        phonology: Phonology,
        scores: np.ndarray,
    ) -> None:
        self._tokens, self._words, self._scores = tokens, words, scores
        path, misfits = UntidyGraph(tokens, words, phonology).search(scores)
        self._token_of_word = {word: n for n, token in enumerate(tokens) for one in token.readings for word in one}
        self.noise = len(phonology.units)
        self.path, self.misfits, self.forced = path, misfits, set[int]()
        self._voiced = scores[:, 0] < 0  # the frames in which silence is not the best
        self._in_words = self._voiced & np.repeat([one.word != GAP for one in path], [one.length for one in path])

    def stretches(self) -> Iterator[tuple[Gap, list[Aligned]]]:
        """Yield each heard token's units after the gap before it, and then the last gap with no units."""
        last_of_token = {self._token_of_word[one.word]: n for n, one in enumerate(self.path) if one.word != GAP}
        start, previous = 0, -1
        for token, last in [*last_of_token.items(), (len(self._tokens), len(self.path))]:
            units = self.path[start : last + 1]
            first = next((n for n, one in enumerate(units) if one.word != GAP), len(units))
            unheard = [n for n in range(previous + 1, token) if not self._tokens[n].aside]
            yield Gap(unheard, units[:first]), units[first:]
            start, previous = last + 1, token

    def unwritten_frames(self, units: Sequence[Aligned]) -> int:
        return sum(self._voiced[u.first : u.end].sum() for u in units if (u.word, u.unit) == (GAP, self.noise))

    def usual_misfit(self, first: int, end: int) -> float:
        """Return the misfit a frame of the words around a stretch: about 0.2 in clear speech, and 1 in casual."""
        around = slice(max(first - _CONTEXT, 0), end + _CONTEXT)
        counted = self._in_words[around].copy()
        counted[first - around.start : end - around.start] = False
        return float((self.misfits[around][counted].sum() + 20 * 0.8) / (counted.sum() + 20))

    def _unheard(self, words: set[int]) -> None:
        """Turn words into speech that the transcript lacks."""
        self.path = [replace(one, word=GAP, unit=self.noise) if one.word in words else one for one in self.path]

    def drop_unspoken_asides(self) -> None:
        """A cough is not the word "coughs", though it may fit that a little better than nothing. It is a pause."""
        heard = [one for one in self.path if one.word != GAP and self._tokens[self._token_of_word[one.word]].aside]
        dropped: set[int] = set()
        events: set[int] = set()
        for _, group in groupby(heard, lambda one: self._tokens[self._token_of_word[one.word]].aside):
            units = list(group)
            if self._tokens[self._token_of_word[units[0].word]].is_event and units[0].length <= _LONGEST_EVENT:
                events.add(units[0].word)
                continue
            misfits = np.concatenate([self.misfits[one.first : one.end] for one in units])
            if misfits.mean() > _POOR_ASIDE or all(one.unit == self.noise for one in units):
                dropped |= {one.word for one in units}
        self.path = [replace(one, word=GAP, unit=0) if one.word in events else one for one in self.path]
        self._unheard(dropped)

    def _size(self, tokens: Iterable[int]) -> int:
        """Return the number of units that some tokens are likely to have."""
        words = (self._words[word] for token in tokens for word in self._tokens[token].readings[0])
        return sum(len(variants[0].units) if variants else 4 for variants in words)

    def _is_chance(self, island: _Island, following: _Island) -> bool:
        """Tell whether some words in a row fit no better than the best of so much unrelated text and speech would."""
        other_text = island.text_before + following.text_before
        other_speech = island.speech_before + following.speech_before
        if not (other_text and other_speech):
            return False
        evidence = best = 0.0
        for one in island.units:
            evidence = max(evidence + _UNIT_EVIDENCE - self.misfits[one.first : one.end].mean(), 0)
            best = max(best, evidence)
        size = len(island.units) + min(other_text, other_speech / _FRAMES_A_UNIT)
        return best < min(0.4 * size, 8 + 0.6 * size**0.5)

    def _islands(self) -> Iterator[_Island]:
        """Yield the runs of words between passages that differ, and then an empty one after the last gap."""
        island = None
        for gap, units in self.stretches():
            text, speech = self._size(gap.unheard), self.unwritten_frames(gap.units)
            if island is None or not units or speech or len(gap.unheard) > _FEW:
                yield from [island] if island else []
                island = _Island(0, speech, [])
            island.text_before += text
            island.units += [one for one in units if one.word != GAP]
        yield from [island] if island else []

    def drop_chance_matches(self) -> None:
        """Where text and speech have nothing to do with each other, a few words still match here and there."""
        kept: list[_Island] = []
        dropped: set[int] = set()
        for island in self._islands():
            while kept and self._is_chance(kept[-1], island):
                lost = kept.pop()  # This widens the gap after the island before it.
                island.text_before += lost.text_before + len(lost.units)
                island.speech_before += lost.speech_before + sum(one.length for one in lost.units)
                dropped.update(one.word for one in lost.units)
            kept.append(island)
        self._unheard(dropped)

    def rejoin_strays(self) -> None:
        """Long untranscribed speech may hold a clearer "the" than the one that stands beside the word's neighbour."""
        while self._rejoin_one_stray():
            pass

    def _rejoin_one_stray(self) -> bool:
        islands = [_Island(0, 0, []), *self._islands()]
        for before, stray, after in zip(islands, islands[1:], islands[2:]):
            words, reach = [*dict.fromkeys(one.word for one in stray.units)], _PACE[1] * len(stray.units)
            unwritten = sorted([stray.speech_before, after.speech_before])
            if len(words) > _FEW or not unwritten[0] or unwritten[1] < _LONG_PASSAGE:
                continue
            next_word = [one for one in after.units if one.word == after.units[0].word]
            last_word = [one for one in before.units if one.word == before.units[-1].word]
            start, end = last_word[-1].end if last_word else 0, next_word[0].first if next_word else len(self._scores)
            if next_word and self._move([GAP, *words, next_word[0].word], max(start, end - reach), next_word[-1].end):
                return True
            if last_word and self._move([last_word[0].word, *words, GAP], last_word[0].first, min(start + reach, end)):
                return True
        return False

    def _move(self, words: list[int], first: int, end: int) -> bool:
        """Put the words among these frames if they all fit well there. GAP stands for any other speech."""
        if not (found := self._force([self._words[word] if word != GAP else [] for word in words], first, end)):
            return False
        path, misfits = _placed(found[0], words, first), found[1]
        for units in by_word(path).values():
            if misfits[units[0].first - first : units[-1].end - first].mean() > _GOOD_FIT:
                return False
        self._unheard(set(words) - {GAP})
        earlier = [replace(one, end=min(one.end, first)) for one in self.path if one.first < first]
        later = [replace(one, first=max(one.first, end)) for one in self.path if one.end > end]
        self.path, self.misfits[first:end] = [*earlier, *path, *later], misfits
        return True

    def restore_words(self) -> None:
        """Align the unheard words that were swallowed, were said wrongly, or are only hard to hear."""
        path: list[Aligned] = []
        start = 0  # of the last token in `path`
        for gap, units in list(self.stretches()):
            forced = self._restored(path[start:], gap, units) if 0 < len(gap.unheard) <= _MANY else None
            path[start:] = forced or path[start:] + gap.units + units
            own = {one.word for one in units} - {GAP}
            start = next((n for n in range(start, len(path)) if path[n].word in own), start)
        self.path = path

    def _restored(self, before: list[Aligned], gap: Gap, after: list[Aligned]) -> list[Aligned] | None:
        """Return the stretch with its unheard words, for which their neighbours make room, if they belong there."""
        missing = [word for token in gap.unheard for word in self._tokens[token].readings[0]]
        size, unwritten, is_few = self._size(gap.unheard), self.unwritten_frames(gap.units), len(gap.unheard) <= _FEW
        if not before and not after:  # With nothing else heard, all the speech is theirs or nobody's.
            unwritten = self._voiced.sum()
        if not (unwritten <= _PACE[1] * (size + 2) and (is_few or unwritten >= _PACE[0] * size)):
            return None
        old = before + gap.units + after
        first, end = old[0].first, old[-1].end
        earlier, later = ([*dict.fromkeys(one.word for one in side if one.word != GAP)] for side in (before, after))
        words = [*earlier, *missing, *later]
        variants = [self._words[word] for word in words]
        if not (found := self._force(variants, first, end)):
            return None
        path, misfits = found
        if not unwritten:
            # The more casual the speech and the shorter the word, the more of it may be swallowed.
            allowed = len(missing) * min(
                1 + 6 * len(missing) / size + 25 * max(self.usual_misfit(first, end), 0.18), 35
            )
            excess = misfits.sum() - self.misfits[first:end].sum()
            if excess > allowed * (_BENEFIT_OF_DOUBT if len(missing) == 1 else 1):
                return None
            self.forced.update(missing if excess > allowed else ())
        elif not is_few and not self._fits_in_this_order(variants, first, end, misfits.sum()):
            return None
        self.forced.update(missing if unwritten else ())
        placed = _placed(path, words, first)
        in_neighbours = np.repeat([one.word in (*earlier, *later) for one in placed], [one.length for one in placed])
        burden = (misfits - self.misfits[first:end].clip(max=_GOOD_FIT))[in_neighbours].sum()
        if unwritten and burden > _MOST_BURDEN and (alone := self._in_gap_alone(missing, gap)):
            return before + alone + after
        self.misfits[first:end] = misfits
        return placed

    def _in_gap_alone(self, words: Sequence[int], gap: Gap) -> list[Aligned] | None:
        """Words that are not what was said would shrink to nothing, and leave its sound to a right word beside them."""
        if not gap.units:
            return None
        first, end = gap.units[0].first, gap.units[-1].end
        if not (found := self._force([self._words[word] for word in words], first, end)):
            return None
        self.misfits[first:end] = found[1]
        return _placed(found[0], words, first)

    def _force(
        self, words: Sequence[Sequence[Variant]], first: int, end: int
    ) -> tuple[list[Aligned], np.ndarray] | None:
        transcript, scores = TranscriptGraph(words, self.noise), self._scores[first:end]
        states, complete = transcript.graph.best_states(scores, _BEAM)
        return (transcript.read(states), transcript.misfits(states, scores)) if complete else None

    def _fits_in_this_order(self, words: Sequence[Sequence[Variant]], first: int, end: int, misfit: float) -> bool:
        """A heavy accent fits any text badly, but its own better than the same sounds backwards or in another order."""
        backwards = [[variant._replace(units=variant.units[::-1]) for variant in word] for word in words]
        half = len(words) // 2
        others = (backwards[::-1], [*words[half:], *words[:half]], [*backwards[half:], *backwards[:half]])
        misfits = [found[1].sum() for other in others if (found := self._force(other, first, end))]
        return bool(misfits) and misfit < _RELATED * np.mean(misfits)
