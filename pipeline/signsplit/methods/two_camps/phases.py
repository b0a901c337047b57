"""What one step of a search hands to the next, perhaps on another machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from signsplit.kernels.jit import Flags, Floats, Int64s, Words
from signsplit.methods.two_camps.components import Incumbent
from signsplit.methods.two_camps.memetic import Leaders
from signsplit.methods.two_camps.restarts import Subtree


@dataclass(frozen=True, kw_only=True)
class Finding:
    best: Incumbent
    """In an opening, of all components; in later findings, of those that the opening left open."""
    bounds: Floats
    """A lower bound for each of the same components."""
    seconds: Floats
    """By graph, for this step alone."""
    settled: bool = False
    """Every graph is proved optimal or has reached the target."""


@dataclass(frozen=True, kw_only=True)
class Opening(Finding):
    open_components: Flags
    ties: Words
    """The first 64 restarts, of which `tied_lanes` are as good as `best`."""
    tied_lanes: Words
    lane_values: Floats
    """By graph and lane, if restarts are to be reported."""
    anneals: Int64s
    blocks_left: range

    @classmethod
    def among(cls, known: Sequence[Finding]) -> Self:
        return next(each for each in known if isinstance(each, cls))


@dataclass(frozen=True, kw_only=True)
class Blocks(Finding):
    blocks: range
    subtrees: list[Subtree]
    restart_values: Floats
    """By graph and restart, the frustration of all the graph's components."""

    @classmethod
    def in_order(cls, known: Sequence[Finding]) -> list[Self]:
        """The runs of blocks among `known`, once each."""
        by_start = {each.blocks.start: each for each in known if isinstance(each, cls)}
        return [by_start[start] for start in sorted(by_start)]


@dataclass(frozen=True, kw_only=True)
class Exploration(Finding):
    leaders: Leaders
    anneals: int


@dataclass(frozen=True, kw_only=True)
class ProofShare(Finding):
    block_bounds: Floats
