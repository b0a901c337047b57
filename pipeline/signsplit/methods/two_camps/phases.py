"""What each phase of the full search hands on."""

from dataclasses import dataclass

from signsplit.kernels.jit import Flags, Floats, Int64s, Words
from signsplit.methods.method import PhaseResult, RestartResult
from signsplit.methods.two_camps.components import Incumbent
from signsplit.methods.two_camps.memetic import Leaders
from signsplit.methods.two_camps.restarts import Subtree


@dataclass(frozen=True, kw_only=True)
class Initial(PhaseResult):
    """Of all components. The later results are of those that this one left open."""

    best: Incumbent
    bounds: Floats
    open_components: Flags
    ties: Words
    """The first 64 restarts, of which `tied_lanes` are as good as `best`."""
    tied_lanes: Words
    lane_values: Floats
    """By graph and lane, if restarts are to be reported."""
    anneals: Int64s


@dataclass(frozen=True, kw_only=True)
class Restarted(RestartResult):
    subtrees: list[Subtree]


@dataclass(frozen=True, kw_only=True)
class Improved(PhaseResult):
    best: Incumbent
    bounds: Floats
    leaders: Leaders


@dataclass(frozen=True, kw_only=True)
class Proved(PhaseResult):
    best: Incumbent
    block_bounds: Floats
