"""An analysis drawn under its spectrogram."""

import numpy as np
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view

from afr.scoring.plots import plain
from afr.tasks.analysis import Analysis

RATE = 16000
SECONDS = 30
_WINDOW = 96  # 6 ms: a wideband spectrogram, which shows formants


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
    frames = sliding_window_view(np.pad(np.diff(samples[: int(duration * RATE)]), _WINDOW // 2), _WINDOW)[::24]
    decibels = 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(_WINDOW), 256)) + 1e-7)
    lowest = max(decibels.max() - 55, -100)
    spectrogram.imshow(
        decibels.T, "Greys", aspect="auto", origin="lower", extent=(0, duration, 0, 8), vmin=lowest, vmax=lowest + 55
    )
    spectrogram.set(title=plain(title), ylabel="kHz")
    for start, end, label in analysis.intervals("phone"):
        if start < duration:
            phones.axvspan(start, end, facecolor="#e9eef4", edgecolor="#9aa7b5", linewidth=0.5)
            turned = end - start < 0.018 * len(label)
            phones.text(
                (start + end) / 2,
                0.5,
                plain(label),
                ha="center",
                va="center",
                size=7,
                rotation=90 * turned,
                clip_on=True,
            )
    phones.set_yticks([])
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
