"""Expands a JSGF grammar's public rules into an automaton of words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from heapq import heappop, heappush

import numpy as np

from afr.errors import InputError
from afr.language.jsgf import EVEN_ODDS, MAX_NESTING, Choice, Expansion, Jsgf, Reference, Repeat
from afr.search.automaton import FINAL, Automaton, matches

MAX_ITEMS = 200_000  # words and groups, once the rules are written out
MAX_LINKS = 1_000_000  # from a word to a place where the next may begin
_START = 1
Imports = Mapping[tuple[Jsgf, Reference], Jsgf]  # the grammar that each import of each grammar names


@dataclass(frozen=True, eq=False)
class WordGrammar:
    """An automaton over `words`. `places` gives the file and line at which each is first written."""

    source: str
    automaton: Automaton
    words: list[str]
    places: list[str]


def _resolve(reference: Reference, grammar: Jsgf, imports: Imports) -> tuple[Jsgf, str]:
    """Return the grammar that defines a rule, and its name there."""
    if reference.name in grammar.rules:
        return grammar, reference.name
    qualifier, _, name = reference.name.rpartition(".")

    def is_meant(full_name: str) -> bool:
        return not qualifier or qualifier in (full_name, full_name.rpartition(".")[2])

    if name in grammar.rules and is_meant(grammar.name):
        return grammar, name
    owners = {}
    for own in grammar.imports:
        (package, _, wanted), other = own.name.rpartition("."), imports[grammar, own]
        if name in other.rules and is_meant(package) and (qualifier or wanted in ("*", name)):
            owners[other] = package
    public = [other for other in owners if other.rules[name].is_public]
    if len(public) > 1:
        choices = " or ".join(f"<{owners[other]}.{name}>" for other in public)
        grammar.refuse(reference.line, f"several imports define <{name}>; write {choices}")
    if owners and not public:
        grammar.refuse(reference.line, f"<{name}> is not public in {next(iter(owners)).source}; make it so")
    if not public:
        grammar.refuse(reference.line, f"the rule <{reference.name}> is not defined; define or import it")
    return public[0], name


class _Expander:
    """Builds an automaton that also has empty arcs, which read no word."""

    def __init__(self, imports: Imports) -> None:
        self.arcs: list[tuple[int, int, int, float]] = []
        self.empty_arcs = defaultdict[int, list[tuple[int, float]]](list)
        self.words: dict[str, int] = {}
        self.places: list[str] = []
        self.state_count, self._items, self._imports = _START + 1, 0, imports
        self._after: dict[tuple[int, Jsgf, Expansion], int] = {}
        self._entries: dict[tuple[Jsgf, str, int], int] = {}
        self._resolved: dict[tuple[Jsgf, Reference], tuple[Jsgf, str]] = {}
        self._open: list[tuple[Jsgf, str]] = []  # the rules that are being expanded, outermost first

    def _state(self) -> int:
        self.state_count += 1
        return self.state_count - 1

    def _refuse_rule(self, place: int, cause: str) -> None:
        grammar, name = self._open[place]
        grammar.refuse(grammar.rules[name].line, f"<{name}> {cause}")

    def add(self, item: Expansion, grammar: Jsgf, source: int, target: int, cost: float, depth: int) -> None:
        """Add the ways to say an item between two states. None leads back to the first, or on from the second."""
        self._items += 1
        if self._items > MAX_ITEMS:
            self._refuse_rule(0, f"expands beyond the limit of {MAX_ITEMS:,} words and groups; use * or + to repeat")
        if isinstance(item, str):
            if item not in self.words:
                self.words[item] = len(self.words)
                self.places.append(f"{grammar.source}:{grammar.word_lines[item]}")
            self.arcs.append((source, self.words[item], target, cost))
        elif isinstance(item, Reference):
            self.empty_arcs[source].append((self._entry(item, grammar, target, depth), cost))
        elif isinstance(item, Repeat):
            before, after = self._state(), self._state()
            self.empty_arcs[source].append((before, cost))
            self.empty_arcs[after] += [(before, EVEN_ODDS), (target, EVEN_ODDS)]
            self.add(item.item, grammar, before, after, 0, depth)
        else:
            self._add_choice(item, grammar, source, target, cost, depth)

    def _add_choice(self, choice: Choice, grammar: Jsgf, source: int, target: int, cost: float, depth: int) -> None:
        if depth > MAX_NESTING:
            self._refuse_rule(-1, f"is nested deeper than the limit of {MAX_NESTING} rules and groups; flatten them")
        for own_cost, items in choice.alternatives:
            state = source
            for item in items[:-1]:  # Alternatives that begin alike share their states, and pay at their last item.
                if (key := (state, grammar, item)) not in self._after:
                    self._after[key] = self._state()
                    self.add(item, grammar, state, self._after[key], 0, depth + 1)
                else:
                    self._items += 1
                state = self._after[key]
            if items:
                self.add(items[-1], grammar, state, target, cost + own_cost, depth + 1)
            else:
                self._items += 1
                self.empty_arcs[source].append((target, cost + own_cost))

    def _entry(self, reference: Reference, grammar: Jsgf, target: int, depth: int) -> int:
        """Return the state from which a rule leads to `target`. Right recursion finds that it has one already."""
        if (grammar, reference) not in self._resolved:
            self._resolved[grammar, reference] = _resolve(reference, grammar, self._imports)
        owner, name = rule = self._resolved[grammar, reference]
        if (owner, name, target) not in self._entries:
            if rule in self._open:
                cause = f"<{name}> refers to itself before its end; only right recursion is allowed, or use * or +"
                grammar.refuse(reference.line, cause)
            self._open.append(rule)
            entry = self._entries[owner, name, target] = self._state()
            self._add_choice(owner.rules[name].expansion, owner, entry, target, 0, depth)
            self._open.pop()
        return self._entries[owner, name, target]

    def leading_to_final(self) -> set[int]:
        """Return the states from which a sentence can be finished, which <VOID> and endless recursion prevent."""
        earlier = defaultdict(list)
        for source, _, target, _ in self.arcs:
            earlier[target].append(source)
        for source, arcs in self.empty_arcs.items():
            for target, _ in arcs:
                earlier[target].append(source)
        found, waiting = {FINAL}, [FINAL]
        while waiting:
            new = set(earlier[waiting.pop()]) - found
            found |= new
            waiting += new
        return found

    def closure(self, state: int) -> Iterator[tuple[int, float, bool]]:
        """Yield each arrival by empty arcs, cheapest first: its state, its cost, and whether it is the first there."""
        waiting, reached = [(0.0, state)], set()
        while waiting:
            cost, state = heappop(waiting)
            yield state, cost, state not in reached
            if state not in reached:
                reached.add(state)
                for target, own_cost in self.empty_arcs.get(state, ()):
                    heappush(waiting, (cost + own_cost, target))


def expand(grammar: Jsgf, imports: Imports) -> WordGrammar:
    """Return what any of a grammar's public rules allows, less the empty sentence."""
    public = [Reference(name, rule.line) for name, rule in grammar.rules.items() if rule.is_public]
    if not public:
        line = min((rule.line for rule in grammar.rules.values()), default=1)
        grammar.refuse(line, "no rule is public; write 'public' before the rule that is to be recognized")
    expander = _Expander(imports)
    for reference in public:
        expander.add(reference, grammar, _START, FINAL, float(np.log(len(public))), 0)
    useful = expander.leading_to_final()
    arcs = np.array([arc for arc in expander.arcs if arc[2] in useful]).reshape(-1, 4)
    sources, words, targets = arcs[:, :3].T.astype(int)
    kept = np.unique(np.append(sources, FINAL))  # Only states that words leave are needed, in their old order.
    number_of = dict(zip(kept.tolist(), range(len(kept))))

    links, steps, arriving = [], 0, np.bincount(np.append(targets, _START))
    for target in np.flatnonzero(arriving).tolist():
        for state, cost, is_first in expander.closure(target):
            if is_link := is_first and state in number_of:
                links.append((target, number_of[state], cost))
            steps += arriving[target] if is_link else 1
            if steps > MAX_LINKS:
                cause = (
                    f"more than the limit of {MAX_LINKS:,} ways from one word to the next; use fewer options in a row"
                )
                raise InputError(f"{grammar.source}:{public[0].line}: {cause}")
    starts = {state: cost for origin, state, cost in links if origin == _START and state != FINAL}
    if not starts:
        grammar.refuse(
            public[0].line, f"<{public[0].name}> allows no word; look for <VOID>, or recursion without an end"
        )
    origins, arrivals, costs = np.array(links).T
    arc, link = matches(targets, origins)
    used, words = np.unique(words, return_inverse=True)
    automaton = Automaton(
        np.searchsorted(kept, sources[arc]), words[arc], arrivals[link].astype(int), arcs[arc, 3] + costs[link], starts
    )
    written = list(expander.words)
    return WordGrammar(grammar.source, automaton, [written[n] for n in used], [expander.places[n] for n in used])
