"""A prefix tree over a lexicon's class strings, and exact N-best Viterbi search in it.

The search walks the tree depth first, with one row of scores over time for each node. A backward pass over a free
loop of classes bounds what any path can still gain, so a branch is left only when it provably holds none of the N
best words.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from afr.compiled import kernel
from afr.phonology.rules import END, Spellings

NO_BEAM = 1e9
_LOWEST = np.float32(-1e30)
_FIRST_LEAD = 2.0  # a first guess at how far the free loop beats the best word
_TOLERANCE = 0.02  # covers the rounding by which the forward and backward sums differ


@dataclass(frozen=True)
class LandmarkScores:
    """`rows` is (columns, landmarks); `columns[a, b]` is the row for crossing from class a to b, `[-1, b]` for staying.

    Class 0 is silence. A word starts by crossing out of it and ends by crossing into it.
    """

    rows: np.ndarray
    columns: np.ndarray

    def futures(self, pairs: np.ndarray) -> np.ndarray:
        """Return (classes, landmarks + 1): the most that can be gained from a class by crossing only these pairs.

        Row 0 is the silence after the word, and a further last row the silence before it.
        """
        classes, (sources, targets) = self.columns.shape[1], pairs.T
        futures = np.full((self.rows.shape[1] + 1, classes + 1), _LOWEST, np.float32)
        moves = np.array([np.where(sources, sources, classes), targets, self.columns[sources, targets]], np.uint32)
        _fill_futures(futures, self.rows, self.columns[-1], *moves)
        return futures.T.copy()

    def best_free_score(self, sounds: np.ndarray, crossing_cost: float = 0) -> float:
        """Return the score of the best string of these classes and of pauses (the last class), be it a word or not."""
        rows, pause = self.rows.copy(), self.columns.shape[1] - 1
        rows[pause + 1 :] -= crossing_cost
        if (self.columns[:-1] == self.columns[0]).all():  # No crossing depends on the class that it leaves.
            return _best_by_entries(rows, self.columns[-1], self.columns[0], sounds)
        allowed = np.zeros((pause + 1, pause + 1), np.bool_)
        silences = np.array([0, pause])
        allowed[np.ix_(np.append(silences, sounds), sounds)] = allowed[np.ix_(sounds, silences)] = True
        return float(LandmarkScores(rows, self.columns).futures(np.argwhere(allowed))[-1, 0])


@dataclass(frozen=True)
class Ranking:
    """Words with their scores, best first; equal scores rank in the lexicon's order."""

    words: np.ndarray
    scores: np.ndarray

    @staticmethod
    def of(words: np.ndarray, scores: np.ndarray) -> "Ranking":
        order = np.lexsort((words, -scores))
        return Ranking(words[order], scores[order])

    def top(self, count: int) -> "Ranking":
        return Ranking(self.words[:count], self.scores[:count])

    def followed_by(self, other: "Ranking") -> "Ranking":
        """Append the other's further words, none scoring above our last."""
        new = ~np.isin(other.words, self.words)
        return Ranking(
            np.append(self.words, other.words[new]), np.minimum.accumulate([*self.scores, *other.scores[new]])
        )


class LexicalTree:
    """Entry i spells `words[i]` as `strings[i]`, after `changes[i]` phonological rules. Equal strings share a leaf.

    The class `pause` stands between the words of a phrase, and may be left out.
    """

    def __init__(self, strings: np.ndarray, words: np.ndarray, changes: np.ndarray, pause: int) -> None:
        """The entries must be sorted by string; `build` sees to that."""
        self._strings, self._words, self._changes, self._pause = strings, words, changes, pause
        *self._nodes, seen = _grow(strings, pause)
        self.pairs = np.argwhere(seen.T)[:, ::-1].copy()  # by target, so that successive updates are independent

    @staticmethod
    def build(spellings: Spellings, class_of_unit: np.ndarray) -> "LexicalTree":
        """In a string, unit 0 is a pause; its class must not be 0, the silence around the string."""
        strings = np.append(class_of_unit, END).astype(np.int16)[spellings.units]  # END indexes itself.
        order = np.lexsort(strings.T[::-1])
        return LexicalTree(strings[order], spellings.words[order], spellings.changes[order], int(class_of_unit[0]))

    def __len__(self) -> int:
        return len(self._nodes[0])

    @cached_property
    def _by_word(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self._words, kind="stable")
        return order, np.searchsorted(self._words[order], np.arange(self._words.max() + 2))

    def restricted_to(self, words: np.ndarray) -> "LexicalTree":
        """Return the tree of these words alone."""
        order, starts = self._by_word
        sizes = starts[words + 1] - starts[words]
        entries = np.sort(order[np.repeat(starts[words + 1] - sizes.cumsum(), sizes) + np.arange(sizes.sum())])
        return LexicalTree(self._strings[entries], self._words[entries], self._changes[entries], self._pause)

    def search(self, scores: LandmarkScores, count: int | None, rule_cost: float = 0, beam: float = NO_BEAM) -> Ranking:
        """Return the `count` best words that lie within `beam` of the best, or with None, visit every node.

        A word that needs more landmarks than there are is left out.
        """
        lexicon = (*self._nodes, self._words, self._changes, float(rule_cost), self._pause)
        futures = scores.futures(self.pairs if count else self.pairs[:0])
        bounds = futures * bool(count)
        paths = np.zeros((self._strings.shape[1] + 1, futures.shape[1]), np.float32)
        paths[0, 1:] = scores.rows[scores.columns[-1, 0]].cumsum()
        gap = min(10 + 4 * np.log(count), beam + _FIRST_LEAD) if count else np.inf
        while True:
            floor = float(futures[-1, 0] - gap if gap < 2000 else _LOWEST / 10)
            words, totals = _walk(scores.rows, scores.columns, bounds, paths, floor, float(beam), *lexicon)
            found = Ranking.of(*_best_of_each(words, totals, words.max(initial=0) + 1))
            totals, needed = found.scores, -np.inf
            if len(totals):
                needed = max(totals[count - 1] if count and len(totals) >= count else -np.inf, totals[0] - beam)
            if needed >= floor or gap >= 2000:
                return found.top(int((totals >= needed).sum())).top(count or len(totals))
            gap = min(gap + max(4, gap / 4), futures[-1, 0] - needed + _TOLERANCE)


# The kernels keep to plain loops: sorting and array expressions take numba seconds to compile.
@kernel()
def _grow(strings: np.ndarray, pause: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return, in depth-first order, each node's class, depth, end of subtree and first entry, and the pairs used."""
    most, largest = 0, 0
    for code in strings.ravel():
        if code != END:
            most, largest = most + 1, max(largest, code)
    labels, depths = np.empty(most, np.int32), np.empty(most, np.int32)
    ends, entries = np.empty(most, np.int32), np.empty(most + 1, np.int32)
    seen = np.zeros((largest + 1, largest + 1), np.bool_)
    path, depth, count = np.empty(strings.shape[1], np.int32), 0, 0
    for entry, string in enumerate(strings):
        shared = 0
        while shared < depth and labels[path[shared]] == string[shared]:
            shared += 1
        for level in range(shared, depth):
            ends[path[level]] = count
        depth = shared
        while depth < len(string) and string[depth] != END:
            seen[string[depth - 1] if depth else 0, string[depth]] = True
            if depth and string[depth - 1] == pause:
                seen[string[depth - 2] if depth > 1 else 0, string[depth]] = True
            labels[count], depths[count], entries[count], path[depth] = string[depth], depth + 1, entry, count
            count, depth = count + 1, depth + 1
        seen[string[depth - 1], 0] = True
    for level in range(depth):
        ends[path[level]] = count
    entries[count] = len(strings)
    return labels[:count], depths[:count], ends[:count], entries[: count + 1], seen


@kernel(fastmath={"nnan", "ninf", "nsz"})
def _fill_futures(
    futures: np.ndarray,
    rows: np.ndarray,
    stays: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    crossings: np.ndarray,
) -> None:
    futures[-1, 0] = 0
    for time in range(rows.shape[1] - 1, -1, -1):
        now, later, heard = futures[time], futures[time + 1], rows[:, time]
        for own in range(len(now)):
            now[own] = later[own] + heard[stays[own % len(stays)]]
        for pair in range(len(sources)):
            now[sources[pair]] = max(now[sources[pair]], later[targets[pair]] + heard[crossings[pair]])


@kernel(nogil=True, fastmath={"nnan", "ninf", "nsz"})
def _best_by_entries(rows: np.ndarray, stays: np.ndarray, entries: np.ndarray, sounds: np.ndarray) -> float:
    """`stays` and `entries` give each class's rows. Only the best path so far is worth leaving, so no pair is tried."""
    in_sound = np.full(len(sounds), _LOWEST)
    before, best_sound, pause, after = np.float32(0), _LOWEST, _LOWEST, _LOWEST
    for heard in rows.T:
        leaving = max(before, best_sound, pause)
        before += heard[stays[0]]
        pause = max(pause + heard[stays[-1]], best_sound + heard[entries[-1]])
        after = max(after + heard[stays[0]], best_sound + heard[entries[0]])
        best_sound = _LOWEST
        for place, sound in enumerate(sounds):
            in_sound[place] = max(in_sound[place] + heard[stays[sound]], leaving + heard[entries[sound]])
            best_sound = max(best_sound, in_sound[place])
    return float(after)


@kernel(nogil=True, fastmath={"nnan", "ninf", "nsz"})
def _walk(
    rows: np.ndarray,
    columns: np.ndarray,
    futures: np.ndarray,
    paths: np.ndarray,
    floor: float,
    beam: float,
    labels: np.ndarray,
    depths: np.ndarray,
    ends: np.ndarray,
    entries: np.ndarray,
    words: np.ndarray,
    changes: np.ndarray,
    rule_cost: float,
    pause: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return every entry that reaches `floor` and is within `beam` of the best, and perhaps others.

    `paths[d, t]` is a score after t landmarks; row 0, the silence, is given.
    """
    count = rows.shape[1]
    firsts, lasts, classes = (
        np.empty(len(paths), np.int64),
        np.empty(len(paths), np.int64),
        np.empty(len(paths), np.int64),
    )
    firsts[0], lasts[0], classes[0] = 0, count, 0
    limit = np.float32(floor - _TOLERANCE)
    found_words, found_scores, found = np.empty(len(words), np.int64), np.empty(len(words)), 0
    node, merged = 0, np.empty(count + 1, np.float32)
    while node < len(labels):
        depth, label = depths[node], labels[node]
        parent, own, future = paths[depth - 1], paths[depth], futures[label]
        cross, stay = rows[columns[classes[depth - 1], label]], rows[columns[-1, label]]
        entry_start, entry_end = firsts[depth - 1], lasts[depth - 1]
        if depth > 1 and classes[depth - 1] == pause:  # It is entered from the pause, or from the class before that.
            direct = rows[columns[classes[depth - 2], label]]
            entry_start, entry_end = min(entry_start, firsts[depth - 2]), max(entry_end, lasts[depth - 2])
            for time in range(entry_start, min(entry_end + 1, count)):
                merged[time] = parent[time] if firsts[depth - 1] <= time <= lasts[depth - 1] else _LOWEST
                if firsts[depth - 2] <= time <= lasts[depth - 2]:
                    merged[time] = max(merged[time], paths[depth - 2, time] + direct[time] - cross[time])
            parent = merged
        score, first, last = _LOWEST, count + 1, -1
        for time in range(entry_start, count):
            score += stay[time]
            if time <= entry_end:
                score = max(score, parent[time] + cross[time])
            own[time + 1] = score
            if score + future[time + 1] >= limit:
                first, last = min(first, time + 1), time + 1
            elif time >= entry_end:
                break
        if last < 0 and label != pause:
            node = ends[node]
            continue
        firsts[depth], lasts[depth], classes[depth] = first, last, label
        if entries[node] < entries[node + 1]:
            leave, total = rows[columns[label, 0]], _LOWEST
            for time in range(first, min(last + 1, count)):
                total = max(total, own[time] + leave[time] + (paths[0, count] - paths[0, time + 1]))
            for entry in range(entries[node], entries[node + 1]):
                found_words[found], found_scores[found] = words[entry], total - rule_cost * changes[entry]
                limit = max(limit, np.float32(found_scores[found] - beam - _TOLERANCE))
                found += found_scores[found] >= floor
        node += 1
    return found_words[:found], found_scores[:found]


@kernel()
def _best_of_each(words: np.ndarray, scores: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each word once, with its best score. `places` is read only where it was written."""
    places, count = np.empty(size, np.int64), 0
    for word in words:
        places[word] = -1
    for index in range(len(words)):
        word, score = words[index], scores[index]
        if places[word] < 0:
            places[word], words[count], scores[count] = count, word, score
            count += 1
        scores[places[word]] = max(scores[places[word]], score)
    return words[:count], scores[:count]
