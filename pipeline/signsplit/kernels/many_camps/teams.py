"""A small component with weights of a few whole units, laid out for voting.

Each unit of weight is a vote. Nodes vote in teams, of which no two members are neighbours.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from signsplit.kernels.jit import Int64s, leaf, unsigned
from signsplit.kernels.many_camps.level import Level, arcs_of
from signsplit.kernels.simd.values import BYTE_WIDTH, TEAM, store

MOST_NODES, MOST_VOTES = 128, 28
ROWS = 2 * BYTE_WIDTH
"""A node has two rows of lanes: its camp, and all the others."""
SEATS = 32 * TEAM
"""A team's room in `Teams.voters`."""
# These rows belong to no node. The first are written by absent members, and the second stay 0.
_NOBODY, _NO_VOTE = MOST_NODES * ROWS, (MOST_NODES + 1) * ROWS
ALL_ROWS = _NO_VOTE + ROWS
# A new team is begun only if each earlier one is full or has a neighbour.
_MOST_TEAMS = MOST_NODES // TEAM + MOST_VOTES + 1

Places = NDArray[np.uint16]


class Teams(NamedTuple):
    """Room for one component."""

    members: Places
    """By team and member, where its rows start."""
    voters: Places
    """By team, vote and member, where the row starts that has the camps voted for."""
    votes: Places
    """By team, the most that a member gets."""
    ballots: Places
    """For each unit of each edge, where the rows of a node and of its voter start."""
    arcs: Places
    """By arc, where the row starts that it votes with, plus its further votes."""
    sizes: Places
    order: Places
    starts: Places
    team_bits: Int64s


def empty_teams() -> Teams:
    places = np.zeros((len(Teams._fields) - 1, _MOST_TEAMS * SEATS), np.uint16)
    return Teams._make([*places, np.zeros(MOST_NODES, np.int64)])


@leaf
def _order_by_degree(level: Level, nodes: range, teams: Teams) -> None:
    order, starts = teams.order, teams.starts
    store(starts, 0, 0)
    for node in nodes:
        starts[unsigned(MOST_VOTES + 1 - len(arcs_of(level, node)))] += 1
    total = 0
    for rank in range(MOST_VOTES + 1):
        starts[rank] = total = total + starts[rank]
    for node in nodes:
        rank = unsigned(MOST_VOTES - len(arcs_of(level, node)))
        order[starts[rank]] = node - nodes.start
        starts[rank] += 1


@leaf
def _list_arcs(level: Level, nodes: range, unit: float, listed: Places) -> None:
    """In one straight pass, which the compiler turns into vectors."""
    span = slice(level.starts[nodes.start], level.starts[nodes.stop])
    neighbours, weights, per_unit = level.neighbours[span], level.weights[span], 1 / unit
    for arc in range(len(weights)):
        further = np.int32(abs(weights[arc]) * per_unit - 0.5)
        side = BYTE_WIDTH if weights[arc] < 0 else 0
        listed[arc] = np.int32(np.int32(neighbours[arc] - nodes.start) * ROWS + side + further)


@leaf
def _cast(teams: Teams, own: int, row: int, seat: int, ballot: int) -> tuple[int, int]:
    """List one vote, and return the next seat and ballot."""
    teams.voters[unsigned(seat)] = row
    # Writing both ends' ballots and keeping one saves a branch.
    teams.ballots[unsigned(ballot)], teams.ballots[unsigned(ballot + 1)] = own, row
    return seat + TEAM, ballot + 2 * (row < own)


@leaf
def form_teams(level: Level, nodes: range, unit: float, teams: Teams) -> tuple[int, int]:
    """Return the numbers of teams and of units.

    Nodes of like degree go together, as a team takes as long as its busiest member.
    """
    members, voters, votes, _, listed, sizes, order, _, team_bits = teams
    _order_by_degree(level, nodes, teams)
    _list_arcs(level, nodes, unit, listed)
    for node in range(len(nodes)):
        team_bits[node] = 0
    starts, count, complete, total = level.starts[nodes.start :], 0, 0, 0
    for turn in range(len(nodes)):
        own, shut = order[turn], complete
        arcs = range(unsigned(starts[own] - starts[0]), unsigned(starts[own + 1] - starts[0]))
        for arc in arcs:
            shut |= team_bits[unsigned(listed[arc] // ROWS)]
        team = unsigned(trailing_zeros(~shut))
        if team == unsigned(count):
            for member in range(TEAM):
                members[unsigned(count * TEAM + member)] = _NOBODY
                store(voters, count * SEATS + member * SEATS // TEAM, _NO_VOTE)
            count, sizes[team], votes[team] = count + 1, 0, 0
        member, number = sizes[team] + 0, np.int64(team)
        sizes[team], team_bits[own] = member + 1, 1 << number
        complete |= (member == TEAM - 1) << number
        members[unsigned(number * TEAM + member)] = own * ROWS
        start = seat = number * SEATS + member
        for arc in arcs:
            row, further = listed[arc] & -BYTE_WIDTH, listed[arc] % BYTE_WIDTH
            seat, total = _cast(teams, own * ROWS, row, seat, total)
            for _ in range(further):
                seat, total = _cast(teams, own * ROWS, row, seat, total)
        votes[team] = max(votes[team], unsigned(seat - start) // unsigned(TEAM))
    return count, total // 2
