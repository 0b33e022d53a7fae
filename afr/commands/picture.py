"""An analysis or an alignment, drawn under its spectrogram."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view

from afr.io.textgrid import Tier
from afr.records import Interval, Point, Seconds
from afr.scoring.plots import plain
from afr.tasks.analysis import Analysis

RATE = 16000
SECONDS = 30
_WINDOW = 96  # 6 ms: a wideband spectrogram, which shows formants
_STRIP = 5  # seconds, at the most
_LANDMARK_COLOURS = {"closure": "#0072b2", "burst": "#d55e00", "voicing on": "#009e73", "voicing off": "#cc79a7"}


def _draw_spectrogram(axes: Axes, samples: np.ndarray, start: Seconds, end: Seconds) -> None:
    shown = samples[int(start * RATE) : int(end * RATE)]
    frames = sliding_window_view(np.pad(np.diff(shown), _WINDOW // 2), _WINDOW)[::24]
    decibels = 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(_WINDOW), 256)) + 1e-7)
    lowest = max(decibels.max() - 55, -100)
    axes.imshow(
        decibels.T, "Greys", aspect="auto", origin="lower", extent=(start, end, 0, 8), vmin=lowest, vmax=lowest + 55
    )
    axes.set_ylabel("kHz")


def _draw_intervals(
    axes: Axes, intervals: Sequence[Interval], start: Seconds, end: Seconds, colour: str = "#e9eef4", turn: bool = True
) -> None:
    """With `turn`, a label that is wider than its interval stands upright."""
    for item in intervals:
        if (first := max(item.start, start)) < (last := min(item.end, end)):
            axes.axvspan(first, last, facecolor=colour, edgecolor="#9aa7b5", linewidth=0.5)
            angle = 90 * (turn and last - first < 0.018 * len(item.label))
            text = plain(item.label)
            axes.text((first + last) / 2, 0.5, text, ha="center", va="center", size=7, rotation=angle, clip_on=True)
    axes.set_yticks([])


def draw_alignment(
    tiers: Sequence[Tier], doubts: Tier, landmarks: Sequence[Point], samples: np.ndarray, title: str
) -> Figure:
    """Draw SECONDS of `samples`, which are at RATE, from just before the first word, in strips one below the other."""
    start = max(int(min(tier.items[0].start for tier in tiers if tier.items) - 0.2), 0)
    end = min(len(samples) / RATE, start + SECONDS)
    rows = [*tiers, doubts]
    firsts, width = np.linspace(start, end, math.ceil((end - start) / _STRIP), endpoint=False, retstep=True)
    heights = [4.5, *[1.2] * len(tiers), 0.7]
    figure = Figure((max(2 + 3.2 * width, 8), 0.5 + len(firsts) * (0.45 + 0.36 * sum(heights))), layout="constrained")
    strips = figure.add_gridspec(len(firsts))
    for number, first in enumerate(firsts):
        cell, last = strips[number], first + width
        grid = cell.subgridspec(len(heights), 1, hspace=0, height_ratios=heights)
        spectrogram, *below = grid.subplots(sharex=True, squeeze=False)[:, 0]
        _draw_spectrogram(spectrogram, samples, first, last)
        for label, colour in _LANDMARK_COLOURS.items():
            times = [point.time for point in landmarks if point.label == label and first <= point.time < last]
            spectrogram.vlines(times, 6.8, 8, colour, linewidth=1.3, label=label)
        for axes, tier in zip(below, rows):
            colour = "#f9d9d2" if tier is doubts else "#e9eef4"
            _draw_intervals(axes, tier.items, first, last, colour, turn=tier is not doubts)
            axes.set_ylabel(plain(tier.name), rotation=0, ha="right", va="center", size=8)
        for axes in (spectrogram, *below[:-1]):
            axes.tick_params(axis="x", length=0)
        spectrogram.set(xlim=(first, last), ylim=(0, 8))
    below[-1].set_xlabel("Seconds")
    figure.axes[0].set_title(plain(title), loc="left")
    figure.axes[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, fontsize=8, borderpad=0)
    return figure


def draw_analysis(analysis: Analysis, samples: np.ndarray, title: str) -> Figure:
    """Draw the first SECONDS: one row for each value, darker where it is likelier. `samples` are at RATE."""
    duration = min(analysis.duration, SECONDS)
    features = {name: values[:-1] for name, values in analysis.values.items() if name != "phone"}
    heights = [13, 2, *map(len, features.values())]
    figure = Figure(
        (np.clip(3 + 3.5 * duration, 8, 100), 0.9 + 0.125 * sum(heights) + 0.06 * len(heights)), layout="constrained"
    )
    figure.get_layout_engine().set(h_pad=0.02, hspace=0)  # type: ignore[union-attr,call-arg]
    spectrogram, phones, *rows = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    _draw_spectrogram(spectrogram, samples, 0, duration)
    spectrogram.set_title(plain(title))
    _draw_intervals(phones, analysis.intervals("phone"), 0, duration)
    for axes, (name, values) in zip(rows, features.items()):
        shown = analysis.probabilities[name][: round(100 * duration), :-1].T
        axes.imshow(
            shown, "Blues", aspect="auto", extent=(0, duration, len(values), 0), vmin=0, vmax=1, interpolation="nearest"
        )
        axes.set_yticks(np.arange(len(values)) + 0.5, map(plain, values), size=7)
    for axes, name in zip([phones, *rows], ["phone", *features]):
        axes.text(1.008, 0.5, plain(name), transform=axes.transAxes, va="center", size=9, weight="bold")
        axes.tick_params(length=0)
    rows[-1].set(xlabel="Seconds", xlim=(0, duration))
    rows[-1].tick_params(axis="x", length=3)
    return figure
