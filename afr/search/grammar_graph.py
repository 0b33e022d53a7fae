"""An automaton's words as a graph of landmark classes: a prefix tree and an optional pause at each of its states."""

from typing import NamedTuple

import numpy as np

from afr.phonology.rules import END, Spellings
from afr.search.automaton import FINAL, Automaton, matches
from afr.search.graph import Exits, Graph, Path
from afr.search.scorer import ViewCombination

PAUSE = -1  # in place of a word
_SILENCE = 0  # the class


class Spoken(NamedTuple):
    """A word, and its steps from `first` up to `end`."""

    word: int
    first: int
    end: int


class _Trees(NamedTuple):
    """The nodes of prefix trees. A root's parent is ~state, for the automaton's state that the tree grows from.

    A node's `least_cost` is that of the cheapest string through it. `leaves` has the last node of each string.
    """

    parents: np.ndarray
    classes: np.ndarray
    least_costs: np.ndarray
    leaves: np.ndarray


def _grow_trees(states: np.ndarray, strings: np.ndarray, costs: np.ndarray) -> _Trees:
    """Grow all the trees at once, a level at a time."""
    nodes, width, count, levels = ~states, int(strings.max()) + 1, 0, []
    for column in strings.T:
        if not len(growing := np.flatnonzero(column != END)):
            break
        keys, own = np.unique(nodes[growing] * width + column[growing], return_inverse=True)
        least = np.full(len(keys), np.inf)
        np.minimum.at(least, own, costs[growing])
        levels.append((*np.divmod(keys, width), least))
        nodes[growing] = count + own
        count += len(keys)
    parents, classes, least_costs = map(np.concatenate, zip(*levels))
    return _Trees(parents, classes, least_costs, nodes)


def _by_state(groups: list[tuple], count: int) -> list[np.ndarray]:
    """Sort rows by their first column, a state, and return each state's first row in its place. Scalars repeat."""
    states, *others = map(np.concatenate, zip(*(np.broadcast_arrays(*map(np.atleast_1d, one)) for one in groups)))
    order = np.argsort(states, kind="stable")
    return [np.searchsorted(states[order], np.arange(count + 1)), *(column[order] for column in others)]


class GrammarGraph:
    """A `graph` to search on the (steps, columns) of a combination's landmark scores.

    Its states are the silence at the start, the automaton's pauses, the trees' nodes, and the junctions. A word pays
    its cost as early in its tree as it can, which helps the beam. Exit i ends `words[i]`, or a PAUSE, on the way from
    the automaton's state `sources[i]` to `targets[i]`.

    With `anywhere`, there are no pauses between words, and a new path begins at every step with a score of 0.
    """

    def __init__(
        self,
        automaton: Automaton,
        spellings: Spellings,
        combination: ViewCombination,
        rule_cost: float = 0,
        *,
        anywhere: bool = False,
    ) -> None:
        columns, pause_class = combination.columns, combination.class_of_unit[0]
        vocabulary = int(automaton.words.max()) + 1
        choices, choice_of_arc = np.unique(automaton.sources * vocabulary + automaton.words, return_inverse=True)
        choice_costs = np.full(len(choices), np.inf)
        np.minimum.at(choice_costs, choice_of_arc, automaton.costs)
        choice, spelling = matches(choices % vocabulary, spellings.words)
        strings = np.append(combination.class_of_unit, END).astype(np.int16)[spellings.units][spelling]
        rule_costs = rule_cost * spellings.changes[spelling]
        trees = _grow_trees(choices[choice] // vocabulary, strings, choice_costs[choice] + rule_costs)
        states = np.arange(automaton.state_count)
        pauses, nodes = 1 + states, 1 + len(states) + np.arange(len(trees.classes))

        string, arc = matches(choice, choice_of_arc)
        leaves, first_states = trees.leaves[string], list(automaton.starts)
        word_costs = automaton.costs[arc] + rule_costs[string] - trees.least_costs[leaves]
        word_arcs = automaton.words[arc], automaton.sources[arc], automaton.targets[arc]
        first_junction = int(nodes[-1]) + 1
        first_exit, exit_costs, last_classes, self.words, self.sources, self.targets = _by_state(
            [
                (0, list(automaton.starts.values()), _SILENCE, PAUSE, -1, first_states),
                (pauses, 0.0, _SILENCE, PAUSE, states, states),
                (nodes[leaves], word_costs, trees.classes[leaves], *word_arcs),
            ],
            first_junction,
        )
        # Where a crossing's score depends on the class that it leaves, a state needs a junction for each.
        keys = self.targets * len(columns) + (last_classes if (columns[:-1] != columns[0]).any() else _SILENCE)
        junctions, junction_of_exit = np.unique(keys, return_inverse=True)
        junction_states, junction_classes = np.divmod(junctions, len(columns))

        def entering(origins: np.ndarray, classes: np.ndarray, paid: np.ndarray | float, own: np.ndarray) -> tuple:
            return origins, nodes[own], trees.least_costs[own] - paid, columns[classes, trees.classes[own]]

        def after(earlier: np.ndarray, own: np.ndarray) -> tuple:
            return entering(nodes[earlier], trees.classes[earlier], trees.least_costs[earlier], own)

        inner = np.flatnonzero(trees.parents >= 0)
        parents = trees.parents[inner]
        may_skip = (trees.classes[parents] == pause_class) & (trees.parents[parents] >= 0)
        junction, root = matches(~junction_states, trees.parents)
        arcs = [
            (nodes, nodes, 0.0, columns[-1, trees.classes]),
            after(parents, inner),
            after(trees.parents[parents[may_skip]], inner[may_skip]),
            entering(first_junction + junction, junction_classes[junction], 0.0, root),
        ]
        if not anywhere:
            silences, every_junction = np.append(0, pauses), first_junction + np.arange(len(junctions))
            arcs.append((silences, silences, 0.0, columns[-1, _SILENCE]))
            arcs.append((every_junction, pauses[junction_states], 0.0, columns[junction_classes, _SILENCE]))
        first_arc, targets, costs, arc_columns = _by_state(arcs, first_junction + len(junctions))
        ways = (first_junction + junction_of_exit).astype(np.int32), exit_costs.astype(np.float32)
        exits = Exits(first_exit, *ways, first_junction, anywhere)
        self.graph = Graph(first_arc, targets.astype(np.int32), costs.astype(np.float32), arc_columns, exits)
        self.is_final = np.arange(len(first_arc) - 1) == pauses[FINAL]
        self.pauses = pauses

    def spoken(self, path: Path) -> list[Spoken]:
        """Return the words that a path has finished."""
        ends = path.frames.tolist()
        return [Spoken(*one) for one in zip(self.words[path.marks].tolist(), [0, *ends], ends) if one[0] != PAUSE]

    def is_pausing(self, path: Path) -> bool:
        return bool(path.state <= self.pauses[-1])
