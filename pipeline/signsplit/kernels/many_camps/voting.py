"""64 restarts of a small, sparse component, in which nodes take the camps voted for most.

A node's camp in a lane is one of a byte's eight bits. A friend votes for its own camp, and an
enemy for all the others. Votes are counted in bit planes, for every camp and lane at once.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from signsplit.kernels.jit import (
    Flags,
    Floats,
    Int8s,
    Int32s,
    Int64s,
    leaf,
    lean_kernel,
    signed,
    unsigned,
)
from signsplit.kernels.many_camps.level import Level, nodes_of
from signsplit.kernels.many_camps.teams import ROWS, SEATS, Places, Teams, form_teams
from signsplit.kernels.simd.values import (
    ABREAST,
    BYTE_WIDTH,
    TEAM,
    add,
    both,
    differ,
    either,
    equal,
    full,
    less,
    less_unsigned,
    load,
    load_team,
    rotated,
    store,
    store_team,
    subtract,
    where,
)
from signsplit.kernels.streams import scramble

NOISE_WINDOWS = 1024
NOISE_SHARES = 0.0, 0.03, 0.06
"""Of the bits that are set, by row of noise. One more row has a random camp in each byte."""
_NO_HEAT, _HEAT, _FIRST_HEAT, _STARTS = range(4)
_STAGE, _FIRST_STAGE = 3, 6
# With few camps in the first sweeps, fewer borders form between friends.
_FIRST_SWEEPS, _FIRST_CAMPS = 2, 4
# The more frustrated a component is, the longer it takes to settle.
_SWEEPS_PER_UNIT, _MOST_SWEEPS = 0.45, 64
_BITS, _BYTE_COUNT = 8, 127
# Blocs are many if the two largest camps have few nodes, beyond chance, and clear if few units are
# frustrated. The two shares are weighed against each other.
_CHANCE_NODES, _BLUR, _CROWDED = 2, 3, 0.71


class Poll(NamedTuple):
    """By component."""

    units: Floats
    """The weight of a vote, or 0 to pass the component over."""
    sweeps: Int64s
    """Those that its size calls for. Its frustration adds more."""
    camps: Int64s


class Votes(NamedTuple):
    """Each component's best lane."""

    camps: Int32s
    values: Floats
    crowded: Flags
    """Whether it has many clear blocs, for which so few camp numbers may not do."""


class Lanes(NamedTuple):
    rows: Int8s
    against: NDArray[np.int16]
    """By lane, the frustrated units."""
    spare: Int8s
    noise: Int8s
    """Rows of random bits."""
    windows: Places
    """Random places in such a row."""


@lean_kernel
def vote(
    level: Level,
    poll: Poll,
    seed: np.uint64,
    room: tuple[Teams, Lanes],
    found: Votes,
) -> None:
    """A stage ends with a sweep without noise, after which better lanes replace worse ones."""
    (teams, lanes), (camps, values, crowded) = room, found
    for component in range(len(values)):
        unit, nodes = poll.units[component], nodes_of(level, component)
        if unit == 0:
            continue
        count, units = form_teams(level, nodes, unit, teams)
        _scatter(lanes, len(nodes), seed)
        least, done, wanted = 2**15, 0, 1
        while least and done < wanted:
            stage = _STAGE if done else _FIRST_STAGE + poll.sweeps[component] // 2
            for sweep in range(done, done + stage):
                heat = _HEAT if done else _FIRST_HEAT
                heat = heat if sweep < done + stage - 1 else _NO_HEAT
                used = min(poll.camps[component], _FIRST_CAMPS if sweep < _FIRST_SWEEPS else _BITS)
                _sweep(teams, count, lanes, used, heat, scramble(seed, sweep))
            best, done = _count_against(teams.ballots, units, lanes), done + stage
            if lanes.against[best] < least:
                least = lanes.against[best] + 0
                for node in range(len(nodes)):
                    own = lanes.rows[unsigned(node * ROWS + best)]
                    camps[unsigned(nodes.start + node)] = trailing_zeros(own)
            wanted = 2 + poll.sweeps[component] + min(int(least * _SWEEPS_PER_UNIT), _MOST_SWEEPS)
            if done < wanted:
                _select(lanes, len(nodes), best)
        values[component] = least * unit
        own_camps = camps[nodes.start : nodes.stop]
        crowded[component] = least > 0 and _is_crowded(own_camps, least / units, lanes.against)


@leaf
def _is_crowded(camps: Int32s, frustrated: float, sizes: NDArray[np.int16]) -> bool:
    store(sizes, 0, 0)
    for camp in camps:
        sizes[unsigned(camp)] += 1
    largest = second = 0
    for size in sizes[:_BITS]:
        largest, second = max(largest, size), max(second, min(largest, size))
    return (largest + second + _CHANCE_NODES) / len(camps) + _BLUR * frustrated < _CROWDED


@leaf
def _scatter(lanes: Lanes, nodes: int, seed: np.uint64) -> None:
    first = signed(seed >> np.uint64(32)) % NOISE_WINDOWS
    for node in range(nodes):
        camp = load(lanes.noise, _STARTS * lanes.noise.shape[1] + lanes.windows[first + node])
        store(lanes.rows, node * ROWS, camp)
        store(lanes.rows, node * ROWS + BYTE_WIDTH, differ(camp, -1))


@leaf
def _added(one: Any, two: Any, three: Any) -> tuple[Any, Any]:
    """The sum of three planes, and its carry."""
    odd = differ(one, two)
    return differ(odd, three), differ(one, both(odd, differ(one, three)))


@leaf
def _with_pair(ones: Any, rows: Int8s, voters: Places, seat: int) -> tuple[Any, Any]:
    return _added(load_team(rows, 0, voters, seat), load_team(rows, 0, voters, seat + TEAM), ones)


@leaf
def _counted(planes: tuple[Any, ...], rows: Int8s, voters: Places, seat: int) -> tuple[Any, ...]:
    """Five planes, after two more votes."""
    ones, twos, fours, eights, sixteens = planes
    ones, carry = _with_pair(ones, rows, voters, seat)
    twos, carry = differ(twos, carry), both(twos, carry)
    fours, carry = differ(fours, carry), both(fours, carry)
    return ones, twos, fours, differ(eights, carry), either(sixteens, both(eights, carry))


@leaf
def _preferring(camps: Any, plane: Any) -> Any:
    preferred = both(camps, plane)
    return where(equal(preferred, 0), camps, preferred)


@leaf
def _next_of(camps: Any, own: Any) -> Any:
    """The first of the camps after its own, going round. Subtracting a bit clears that one."""
    above, lowest = subtract(camps, add(own, own)), subtract(camps, 1)
    return both(camps, differ(where(less_unsigned(above, lowest), above, lowest), -1))


@leaf
def _sweep(teams: Teams, count: int, lanes: Lanes, used: int, heat: int, draw: np.uint64) -> None:
    """Heat is a chance vote for each camp. A tie moves the node, which mixes faster than chance."""
    (members, voters, votes), (rows, _, _, noise, windows) = teams[:3], lanes
    window = signed(draw >> np.uint64(32)) % NOISE_WINDOWS + TEAM - ABREAST
    for member in range(0, count * TEAM, ABREAST):
        team, window = unsigned(member) // unsigned(TEAM), window + ABREAST
        first = signed(team) * (SEATS - TEAM) + member
        ones = load_team(noise, heat * noise.shape[1], windows, window)
        none = differ(ones, ones)
        # Three planes hold six votes and the noise, which is all that most teams have.
        ones, twos = _with_pair(ones, rows, voters, first)
        ones, more = _with_pair(ones, rows, voters, first + 2 * TEAM)
        if votes[team] > 4:
            ones, carry = _with_pair(ones, rows, voters, first + 4 * TEAM)
            twos, fours = _added(twos, more, carry)
        else:
            twos, fours = _added(twos, more, none)
        camps = either(none, (1 << used) - 1)
        if votes[team] > 6:
            planes = _counted((ones, twos, fours, none, none), rows, voters, first + 6 * TEAM)
            if votes[team] > 8:
                for seat in range(first + 8 * TEAM, first + votes[team] * TEAM, 2 * TEAM):
                    planes = _counted(planes, rows, voters, seat)
                camps = _preferring(camps, planes[4])
            ones, twos, fours, eights, _ = planes
            camps = _preferring(camps, eights)
        camps = _preferring(_preferring(_preferring(camps, fours), twos), ones)
        camp = _next_of(camps, load_team(rows, 0, members, member))
        store_team(rows, 0, members, member, camp)
        store_team(rows, BYTE_WIDTH, members, member, differ(camp, -1))


@leaf
def _count_against(ballots: Places, units: int, lanes: Lanes) -> int:
    """Return the first of the best lanes."""
    rows, against, spare = lanes[:3]
    store(against, 0, 0)
    store(against, BYTE_WIDTH // 2, 0)
    for first in range(0, units, _BYTE_COUNT):
        frustrated = full(rows, 0)
        for place in range(2 * first, 2 * min(first + _BYTE_COUNT, units), 2):
            own, voted = ballots[unsigned(place)], ballots[unsigned(place + 1)]
            common = both(load(rows, own), load(rows, voted))
            frustrated = where(equal(common, 0), add(frustrated, 1), frustrated)
        store(spare, 0, frustrated)
        for lane in range(BYTE_WIDTH):
            against[lane] += spare[lane]
    best = np.int32(2**30)
    for lane in range(BYTE_WIDTH):
        best = min(best, np.int32(against[lane] * BYTE_WIDTH + lane))
    return int(best) % BYTE_WIDTH


@leaf
def _select(lanes: Lanes, nodes: int, best: int) -> None:
    """Each lane becomes the best of itself and three others."""
    rows, against, spare = lanes[:3]
    least = against[best]
    for lane in range(BYTE_WIDTH):
        spare[lane] = min(against[lane] - least, 127)
    own = load(spare, 0)
    first = less(rotated(own), own)
    own = where(first, rotated(own), own)
    second = less(rotated(rotated(own)), own)
    for row in range(0, nodes * ROWS, ROWS):
        camp = load(rows, row)
        camp = where(first, rotated(camp), camp)
        camp = where(second, rotated(rotated(camp)), camp)
        store(rows, row, camp)
        store(rows, row + BYTE_WIDTH, differ(camp, -1))
