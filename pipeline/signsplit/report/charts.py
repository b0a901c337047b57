"""The geometry of the report's charts. The templates draw it as SVG.

A chart has a bounded number of marks, however many values it shows.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from signsplit.io.arrays import take
from signsplit.io.ids import Ids
from signsplit.model.wording import number
from signsplit.report.labels import short_labels, shown_ids

_LONGEST_TICK = 12
_MOST_STEPS = 240
_MOST_BINS = 40


class Tick(NamedTuple):
    place: float
    label: str


class Bar(NamedTuple):
    left: float
    right: float
    low: float
    high: float
    note: str


@dataclass(frozen=True)
class Chart:
    """Places are percentages of the plot's width and height. `joined` draws a line, not bars."""

    bars: list[Bar]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    joined: bool = False


def histogram(values: NDArray[Any], unit: str, span: tuple[float, float] | None = None) -> Chart:
    """Count values into bins of a round width."""
    low, high = span or (float(values.min()), float(values.max()))
    whole = span is None and bool((values == np.round(values)).all())
    bins = min(_MOST_BINS, max(10, len(values) // 2))
    width = _round_step(max(high - low, abs(high) * 1e-4) / bins or 1, whole)
    first = math.floor(low / width + 1e-9)
    count = round((high - low) / width) if span else math.floor(high / width + 1e-9) - first + 1
    # Within a given span a bin includes its upper end, so that p = 0.05 counts as at most 0.05.
    places = np.floor(values / width + (-1e-9 if span else 1e-9)).astype(np.int64) - first
    counts = np.bincount(places.clip(0, count - 1), minlength=count)
    # Bins of one whole number sit around it, and a few bins do not stretch across the page.
    single = whole and width == 1
    slots = max(count, 8)
    origin = (first - single / 2) * width
    y_ticks, top = _rising_ticks(int(counts.max()), whole=True)
    bars = []
    for place in np.flatnonzero(counts).tolist():
        start, stop = (number((first + place + edge) * width) for edge in (0, 1))
        note = f"{start if single else f'{start} to {stop}'}: {counts[place]:,} {unit}"
        left, right = 100 * place / slots, 100 * (place + 1) / slots
        bars.append(Bar(left, right, 0, 100 * counts[place] / top, note))
    return Chart(bars, _ticks(origin, origin + slots * width, whole), y_ticks)


def over_time(
    values: NDArray[Any], ids: Ids, *, joined: bool, ceiling: float | None = None
) -> Chart:
    """Show a value per step. Where steps must share a mark, it spans their lowest to highest."""
    firsts = np.unique(np.linspace(0, len(values), _MOST_STEPS, endpoint=False).astype(int))
    stops = [*firsts[1:], len(values)]
    lows, highs = np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts)
    if ceiling is None:
        floor, (y_ticks, ceiling) = 0.0, _rising_ticks(highs.max(), whole=True)
    else:
        floor = min(math.floor(lows.min() * 10), round(ceiling * 10) - 1) / 10
        y_ticks = _ticks(floor, ceiling, whole=False)
    bars = []
    for first, stop, low, high in zip(firsts, stops, lows, highs, strict=True):
        start, end = shown_ids(take(ids, np.array([first, stop - 1])))
        note = f"{start}: {number(low)}"
        if stop - first > 1:
            note = f"{start} to {end}: {number(low)} to {number(high)}"
        bottom, top = (100 * (value - floor) / (ceiling - floor) for value in (low, high))
        left, right = 100 * first / len(values), 100 * stop / len(values)
        bars.append(Bar(left, right, bottom if joined else 0, top, note))
    return Chart(bars, time_ticks(ids), y_ticks, joined)


def time_ticks(ids: Ids) -> list[Tick]:
    marked = np.unique(np.linspace(0, len(ids) - 1, 5).round().astype(int))
    labels = short_labels(shown_ids(take(ids, marked)), _LONGEST_TICK)
    return list(map(Tick, (100 * (marked + 0.5) / len(ids)).tolist(), labels))


def _round_step(least: float, whole: bool) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that is at least this."""
    least = max(least, 1) if whole else least
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * (1 - 1e-9))


def _ticks(low: float, high: float, whole: bool) -> list[Tick]:
    step = _round_step((high - low) / 6, whole)
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [Tick(100 * (n * step - low) / (high - low), number(n * step)) for n in counts]


def _rising_ticks(highest: float, whole: bool) -> tuple[list[Tick], float]:
    step = _round_step(highest / 4, whole)
    top = step * max(1, math.ceil(highest / step))
    return _ticks(0, top, whole), top
