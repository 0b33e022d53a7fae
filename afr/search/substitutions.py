"""How well a recording fits its phones with each other sound in one's place, or none, wherever the boundaries lie.

The phones form a confusion network: a slot for each, and a gap before and after each for pauses and added sounds.
One forward-backward pass sums over all that the other slots may hold, so a wrong sound does not incriminate its
neighbours.
"""

from collections.abc import Sequence

import numpy as np

from afr.compiled import kernel
from afr.phonology.rules import Units


def reading_likelihoods(
    odds: np.ndarray, readings: Sequence[Units], weights: np.ndarray, windows: np.ndarray
) -> np.ndarray:
    """Return (slots, readings + 1): the likelihood if a slot holds a reading, or lastly nothing, over that of all.

    `odds` is (steps, 2, units), for staying in a unit and for entering it. `weights` are the priors, shaped like the
    result. The even slots are gaps, which may hold any number of readings in a row. Slot n starts at a step from
    `windows[n, 0]` to `windows[n, 1]`, and the last window holds the end. What has no weight has no likelihood.
    """
    units = np.array([unit for reading in readings for unit in reading], np.int64)
    firsts = np.cumsum([0, *map(len, readings)])
    return _forward_backward(odds, units, firsts, weights, windows)


@kernel(fastmath=True)
def _forward_backward(
    odds: np.ndarray, units: np.ndarray, firsts: np.ndarray, weights: np.ndarray, windows: np.ndarray
) -> np.ndarray:
    slots, count = len(weights), len(firsts) - 1
    longest = 0
    for slot in range(slots):
        longest = max(longest, windows[slot + 1, 1] - windows[slot, 0])
    # A slot's rows count time from its earliest start. They hold the sums of the paths up to it, and on from it.
    entries, exits = np.zeros((slots + 1, longest + 1)), np.zeros((slots + 1, longest + 1))
    row, states, likelihoods = np.zeros(longest + 1), np.zeros(len(units)), np.zeros(weights.shape)
    entries[0, 0] = exits[slots, windows[slots, 1] - windows[slots, 0]] = 1

    for slot in range(slots):
        start, end, entering = windows[slot, 0], windows[slot + 1, 1], entries[slot]
        is_gap, next_start = slot % 2 == 0, windows[slot + 1, 0] - start
        states[:] = 0
        row[0] = entering[0] * weights[slot, count]
        for time in range(end - start):
            stay, enter, leaving = odds[start + time, 0], odds[start + time, 1], 0.0
            for reading in range(count):
                if weights[slot, reading] > 0:
                    arriving = entering[time] * weights[slot, reading]
                    for state in range(firsts[reading], firsts[reading + 1]):
                        before = states[state]
                        states[state] = before * stay[units[state]] + arriving * enter[units[state]]
                        arriving = before
                    leaving += states[firsts[reading + 1] - 1]
            if is_gap:
                entering[time + 1] += leaving
                leaving = 0.0
            row[time + 1] = leaving + entering[time + 1] * weights[slot, count]
        total = 1e-300
        for time in range(next_start, end - start + 1):
            total += row[time]
        for time in range(next_start, end - start + 1):
            entries[slot + 1, time - next_start] = row[time] / total

    for slot in range(slots - 1, -1, -1):
        start, end, entering = windows[slot, 0], windows[slot + 1, 1], entries[slot]
        is_gap, next_start = slot % 2 == 0, windows[slot + 1, 0] - start
        states[:] = 0
        leaving, whole = 0.0, 1e-300
        for time in range(end - start, -1, -1):
            onward = 0.0
            for reading in range(count if time < end - start else 0):
                if weights[slot, reading] > 0:
                    # A state holds the sum of the paths that go on from it, after this step.
                    first, last = firsts[reading], firsts[reading + 1] - 1
                    states[last] += leaving
                    following = states[first] * odds[start + time, 1, units[first]]
                    for state in range(first, last + 1):
                        states[state] *= odds[start + time, 0, units[state]]
                        if state < last:
                            states[state] += states[state + 1] * odds[start + time, 1, units[state + 1]]
                    likelihoods[slot, reading] += entering[time] * following
                    onward += weights[slot, reading] * following
            after = exits[slot + 1, time - next_start] if time >= next_start else 0.0
            likelihoods[slot, count] += entering[time] * after
            row[time] = onward + weights[slot, count] * after
            leaving = row[time] if is_gap else after
        for reading in range(count + 1):
            if reading == count or not is_gap:
                whole += weights[slot, reading] * likelihoods[slot, reading]
        for reading in range(count + 1):
            likelihoods[slot, reading] /= whole
        total = 1e-300
        for time in range(windows[slot, 1] - start + 1):
            total += row[time]
        for time in range(windows[slot, 1] - start + 1):
            exits[slot, time] = row[time] / total
    return likelihoods
