"""Anneal a model that was made quadratic with auxiliary nodes, in the form that it had before.

A node with four edges, once in its best camp, costs the same as an edge between each two of its
neighbours and a *quartic term*, which wants the product of all four camps to have some sign.
Without such nodes, a move no longer has to wait for them to follow.
"""

from itertools import combinations, product

import numpy as np

from signsplit.kernels.anneal.multispin import Products
from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.graph.coalescing import coalesce_rows
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Flags, Floats, Int64s
from signsplit.methods.two_camps import parity
from signsplit.methods.two_camps.components import Components
from signsplit.methods.two_camps.cooling import Heats
from signsplit.methods.two_camps.effort import Account
from signsplit.methods.two_camps.population import camps_in
from signsplit.methods.two_camps.population_annealer import PopulationAnnealer
from signsplit.model.camps import Camps
from signsplit.model.clock import Clock
from signsplit.model.segments import owners, spans, starts_of

_PAIRS = np.array(list(combinations(range(4), 2)))
_CAMPS = np.array(list(product((1.0, -1.0), repeat=4)))[:8]
_PRODUCTS = np.column_stack([_CAMPS[:, _PAIRS].prod(axis=2), _CAMPS.prod(axis=1)])
_OTHERS = np.array([[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]])
# A weight below this share of those that it was made from is what rounding left of a zero.
_RESIDUE = 1e-12
# So many of the nodes must have four edges, and so many pairs of their neighbours an edge already.
_LEAST_SHARE, _LEAST_LINKED, _SAMPLE = 0.2, 0.8, 8


def has_auxiliaries(components: Components) -> bool:
    """Whether many nodes could become quartic terms, and would add next to no edges."""
    starts, neighbours, _ = components.couplings
    nodes = np.flatnonzero(np.diff(starts) == 4)
    if len(nodes) < _LEAST_SHARE * components.nodes:
        return False
    sample, linked = nodes[:: -(-len(nodes) // _SAMPLE)], 0
    for members in neighbours[_arcs_of(components.couplings, sample)]:
        linked += int(np.count_nonzero(neighbours[spans(starts, members), None] == members))
    return linked >= _LEAST_LINKED * 2 * len(_PAIRS) * len(sample)


def _arcs_of(couplings: Couplings, nodes: Int64s) -> Int64s:
    return couplings.starts[nodes, None] + np.arange(4)


def _expansion(weights: Floats) -> Floats:
    """By node, the weights of its six pairs and its quartic term: the Walsh series of |field|."""
    expansion: Floats = np.abs(weights @ _CAMPS.T) @ (_PRODUCTS / len(_CAMPS))
    return expansion


def _auxiliaries(couplings: Couplings) -> Int64s:
    """Nodes with four edges and no dominant one, of which no two are neighbours."""
    nodes = np.flatnonzero(np.diff(couplings.starts) == 4)
    weights = couplings.weights[_arcs_of(couplings, nodes)]
    nodes = nodes[np.abs(_expansion(weights)[:, -1]) > _RESIDUE * np.abs(weights).max(axis=1)]
    members = couplings.neighbours[_arcs_of(couplings, nodes)]
    first: Int64s = nodes[~(np.isin(members, nodes) & (members < nodes[:, None])).any(axis=1)]
    return first


class QuarticAnnealer:
    """In each component, the nodes that move come first, then one that stays, then the spare ones.

    The auxiliary nodes serve as those. The one that stays has most edges, such as the node that
    stands for linear terms. That loses nothing, as swapping the camps changes no term.
    """

    def __init__(self, components: Components) -> None:
        couplings, firsts = components.couplings, components.starts[:-1]
        self._auxiliaries = _auxiliaries(couplings)
        arcs = _arcs_of(couplings, self._auxiliaries)
        self._members, self._weights = couplings.neighbours[arcs], couplings.weights[arcs]

        component, role = owners(components.starts), np.zeros(components.nodes, np.int8)
        role[self._auxiliaries] = 2
        role[np.lexsort((-np.diff(couplings.starts), role, component))[firsts]] = 1
        self._order = np.lexsort((role, component))
        self._place = np.argsort(self._order).astype(np.int32)
        self._moving: Flags = role[self._order] == 0
        self._annealer = self._annealer_of(components, role == 2)
        self.sweep_work = self._annealer.sweep_work

    def anneal(self, start: Camps | None, schedule: Schedule, clock: Clock, held: int = 0) -> Camps:
        """The best camps on the way from `start`, or from random ones."""
        ordered = None if start is None else start[self._order]
        return self._restored(camps_in(self._annealer.cooled(ordered, schedule, clock, held)))

    def eliminated(self, account: Account, clock: Clock) -> Camps | None:
        """Camps that satisfy all terms, if any do. None unless most terms are quartic."""
        (*ends, weights), members = self._edges, self._place[self._members]
        if len(weights) > len(members) or np.count_nonzero(self._moving) > parity.MOST_NODES:
            return None
        listed = np.column_stack(ends).tolist() + members.tolist()
        weights = np.append(weights, _expansion(self._weights)[:, -1])
        terms = zip(listed, weights.tolist(), strict=True)
        return self._restored(parity.satisfying(terms, len(self._order), account, clock))

    def _restored(self, ordered: Camps) -> Camps:
        camps = ordered[self._place]
        fields = (self._weights * camps[self._members]).sum(axis=1)
        camps[self._auxiliaries] = np.where(fields < 0, -1, 1)
        return camps

    def heats(self, seed: np.uint64, clock: Clock) -> Heats:
        return self._annealer.heats(seed, clock, self._moving)

    def _annealer_of(self, components: Components, spare: Flags) -> PopulationAnnealer:
        nodes, expansion = components.nodes, _expansion(self._weights)
        members, spares = self._place[self._members], self._place[self._auxiliaries]
        starts, neighbours, weights = components.couplings
        source = owners(starts)
        kept = (source < neighbours) & ~spare[source] & ~spare[neighbours]
        rows = (
            np.r_[self._place[source[kept]], members[:, _PAIRS[:, 0]].flat, members.flat],
            np.r_[self._place[neighbours[kept]], members[:, _PAIRS[:, 1]].flat, spares.repeat(4)],
            np.r_[weights[kept], expansion[:, :-1].flat, expansion[:, -1].repeat(4)],
        )
        starts, neighbours, weights = coalesce_rows(
            np.array([0, nodes]), np.array([0, len(rows[0])]), *rows
        )
        source = owners(starts)
        heaviest = np.maximum.reduceat(np.abs(weights), starts[:-1])
        kept = np.abs(weights) > _RESIDUE * np.minimum(heaviest[source], heaviest[neighbours])
        between = kept & (source < neighbours) & ~spare[self._order[neighbours]]
        self._edges = source[between], neighbours[between], weights[between]
        # A spare node keeps the arc to its first member alone, so that its term is counted once.
        kept[(starts[spares, None] + np.arange(1, 4)).ravel()] = False
        arc_starts = starts_of(np.bincount(source[kept], minlength=nodes))
        model = Components(
            Couplings(arc_starts, neighbours[kept], weights[kept]), components.starts
        )

        factors = np.concatenate([spares.repeat(4)[:, None], members[:, _OTHERS].reshape(-1, 3)], 1)
        readers, factors = np.r_[members.flat, spares], np.concatenate([factors, factors[::4]])
        read = np.r_[self._moving[members.flat], np.ones(len(spares), bool)]
        readers, factors = readers[read], factors[read]
        products = Products(
            np.flatnonzero(~self._moving & ~spare[self._order]),
            4 * starts_of(np.bincount(readers, minlength=nodes)),
            factors[np.argsort(readers, kind="stable")].ravel(),
        )
        return PopulationAnnealer(model, products=products)
