"""The reports' figures."""

from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

Curves = Mapping[str, tuple[Sequence[float] | np.ndarray, Sequence[float] | np.ndarray]]
_MARKERS = "osD^v<>Pph*X"


def plain(label: str) -> str:
    """Keep matplotlib from reading a label as mathematics."""
    return label.replace("$", r"\$")


def _lines(axes: Axes, curves: Curves) -> None:
    for number, (name, (x, y)) in enumerate(curves.items()):
        axes.plot(x, y, marker=_MARKERS[number % len(_MARKERS)], markersize=4, linewidth=1.2, label=plain(name))
    axes.grid(alpha=0.3)


def error_bars(errors: Mapping[str, Mapping[str, float]], tasks: Sequence[str]) -> Figure:
    """Draw each task's errors, with the systems in order of their mean."""
    figure = Figure((12, 4.6), layout="constrained")
    axes = figure.subplots()
    systems = sorted(errors, key=lambda system: -np.mean([errors[system][task] for task in tasks]))
    width = 0.86 / len(systems)
    for number, system in enumerate(systems):
        colour = matplotlib.colormaps["tab20"](number % 20)
        heights = [errors[system][task] for task in tasks]
        axes.bar(np.arange(len(tasks)) - 0.43 + width * (number + 0.5), heights, width, label=system, color=colour)
    axes.set_xticks(range(len(tasks)), map(plain, tasks))
    axes.set_ylabel("Frame error (%)")
    figure.legend(loc="outside right upper", fontsize=9, frameon=False)
    return figure


def confusion_grid(matrices: Mapping[str, tuple[Sequence[str], np.ndarray]]) -> Figure:
    """Draw each task's confusions as percentages of the true value's frames."""
    columns = min(4, len(matrices))
    rows = -(-len(matrices) // columns)
    figure = Figure((3.1 * columns, 3.1 * rows), layout="constrained")
    for number, (task, (values, counts)) in enumerate(matrices.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Greys", vmin=0, vmax=100)
        for (row, column), share in np.ndenumerate(shares):
            text = f"{share:.0f}" if counts[row].sum() else ""
            axes.text(column, row, text, ha="center", va="center", size=8, color="white" if share > 55 else "black")
        axes.set_xticks(range(len(values)), map(plain, values), rotation=45, ha="right", size=8)
        axes.set_yticks(range(len(values)), map(plain, values), size=8)
        axes.set_title(plain(task), size=10)
    return figure


def curve_panels(panels: Mapping[str, Curves], x_label: str, y_label: str) -> Figure:
    """Draw curves over a logarithmic x, one panel beside the other."""
    figure = Figure((2 + 4.6 * len(panels), 4), layout="constrained")
    for axes, (title, curves) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items()):
        _lines(axes, curves)
        axes.set(title=plain(title), xlabel=x_label, ylabel=y_label, xscale="log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.legend(fontsize=8, ncols=1 + len(curves) // 9)
    return figure


def learning_curves(title: str, measures: Mapping[str, Curves]) -> Figure:
    """Draw each measure by epoch, one panel beside the other, with a line for each network."""
    figure = Figure((2 + 4.2 * len(measures), 3), layout="constrained")
    figure.suptitle(plain(title))
    for axes, (measure, curves) in zip(figure.subplots(1, len(measures), squeeze=False)[0], measures.items()):
        _lines(axes, curves)
        axes.set(xlabel="Epoch", ylabel=measure)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if len(curves) > 1:
        axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1), fontsize=8, frameon=False, ncols=1 + len(curves) // 13)
    return figure


def reliability_diagram(curves: Curves) -> Figure:
    figure = Figure((5.6, 4.6), layout="constrained")
    axes = figure.subplots()
    lowest = min(min(np.min(x), np.min(y)) for x, y in curves.values())
    axes.plot([lowest, 1], [lowest, 1], "k:", label="calibrated")
    _lines(axes, curves)
    axes.set(xlabel="Stated probability of the decision", ylabel="Share of decisions that are right")
    axes.legend(fontsize=9)
    return figure
