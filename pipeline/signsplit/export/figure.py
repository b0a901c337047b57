"""A graph and its camps as an SVG figure, whose text can be edited."""

import io
import warnings

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure

from signsplit.export.network import MOST_ON_A_RING, Network
from signsplit.io.arrays import to_numpy
from signsplit.model.wording import balance_text, counted, number
from signsplit.report.labels import COLOURS, largest, short_labels
from signsplit.report.layout import Points

_MARKERS = "os^D"
_MOST_DOTS, _MOST_LINES, _LONGEST_LABEL = 20_000, 3_000, 28
# By whether edges are frustrated and whether they are hostile: words, colour and line style.
_LINES = {
    (False, False): ("friendly within a camp", "#9aa3ad", "solid"),
    (False, True): ("hostile between camps", "#c98892", "dotted"),
    (True, False): ("frustrated: friendly between camps", "#13795b", "dashed"),
    (True, True): ("frustrated: hostile within a camp", "#c0304a", "solid"),
}


def as_svg(network: Network) -> bytes:
    file, places = io.BytesIO(), network.places()
    settings = rc_context({"svg.fonttype": "none", "svg.hashsalt": "", "text.parse_math": False})
    with settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The viewer's fonts draw the text.
        inches = min(3.5 + len(places) / 10, 8)
        figure = Figure(figsize=(inches, inches))
        axes = figure.add_axes((0, 0, 1, 1), aspect="equal")
        axes.set_axis_off()
        axes.margins(0.02)
        _draw_edges(axes, network, places)
        _draw_nodes(axes, network, places)
        if len(places) <= MOST_ON_A_RING:
            axes.set(xlim=(-1.05, 1.05), ylim=(-1.05, 1.05))
            _draw_labels(axes, network.labels(), places)
        drawn = axes.get_tightbbox().transformed(figure.transFigure.inverted())  # type: ignore[union-attr]
        below = (0.5, drawn.y0 - 0.02)
        legend = figure.legend(loc="upper center", bbox_to_anchor=below, ncols=2, frameon=False)
        for line in legend.get_lines():
            line.set(alpha=1, linewidth=1.5)
        for dots in legend.findobj(PathCollection):
            dots.set_sizes([50])
        figure.text(0.5, drawn.y1 + 0.03, _title(network), ha="center", size=12)
        figure.savefig(file, format="svg", bbox_inches="tight", dpi=200, metadata={"Date": None})
    return file.getvalue()


def _title(network: Network) -> str:
    graph = network.graph
    proof = "proved optimal" if graph["optimal"] else f"lower bound {number(graph['lower_bound'])}"
    return (
        f"{short_labels([graph['name']], 70)[0]}\nfrustration {number(graph['frustration'])} "
        f"({proof}), balance {balance_text(graph['balance'], graph['frustration'])}"
    )


def _draw_edges(axes: Axes, network: Network, places: Points) -> None:
    along = np.linspace(0, 1, 13 if len(places) <= MOST_ON_A_RING else 2)
    for (frustrated, hostile), (words, colour, dashes) in _LINES.items():
        signed = network.weight < 0 if hostile else network.weight > 0
        rows = np.flatnonzero(signed & (network.frustrated == frustrated))
        if not len(rows):
            continue
        drawn = np.random.default_rng(0).permutation(rows)[:_MOST_LINES]
        start, end = places[network.source[drawn], None], places[network.target[drawn], None]
        # Bent toward the centre, so that an edge between neighbours on the ring shows.
        bend = 0.6 * along * (1 - along) * (start + end)
        curves = (1 - along) ** 2 * start + bend + along**2 * end
        some = f"; {len(drawn):,} drawn at random" if len(drawn) < len(rows) else ""
        lines = LineCollection(
            list(np.stack([curves.real, curves.imag], axis=-1)),
            colors=colour,
            linestyles=dashes,
            linewidths=np.clip(12 / np.sqrt(len(drawn)), 0.25, 1) * (1.4 if frustrated else 0.9),
            alpha=np.clip(20 / np.sqrt(len(drawn)), 0.4, 1),
            label=f"{words} ({len(rows):,}{some})",
        )
        axes.add_collection(lines)


def _draw_nodes(axes: Axes, network: Network, places: Points) -> None:
    style = network.style
    camps = style.members(to_numpy(network.nodes["camp"]))
    shown, groups = largest(camps), []
    for camp, members in shown.items():
        colour, marker = COLOURS[style.colour(camp)], _MARKERS[style.shape(camp)]
        groups.append((members, colour, marker, f"camp {style.name(camp)}"))
    if others := [members for camp, members in camps.items() if camp not in shown]:
        groups.append((np.concatenate(others), "black", ".", counted(len(others), "more camp")))
    for members, colour, marker, name in groups:
        axes.scatter(
            places[members].real,
            places[members].imag,
            np.clip(6000 / len(places), 3, 90),
            colour,
            marker=marker,
            linewidths=0,
            zorder=3,
            rasterized=len(places) > _MOST_DOTS,
            label=f"{name} ({counted(len(members), 'node')})",
        )


def _draw_labels(axes: Axes, names: list[str], places: Points) -> None:
    slanted = max(map(len, names)) > 2 or len(names) > 40
    for label, place in zip(short_labels(names, _LONGEST_LABEL), 1.04 * places, strict=True):
        axes.text(
            place.real,
            place.imag,
            label,
            size=np.clip(1300 / len(names), 7, 12),
            rotation=np.angle(place if place.real >= 0 else -place, deg=True) * slanted,
            rotation_mode="anchor",
            ha="left" if place.real >= 0 else "right",
            va="center",
        )
