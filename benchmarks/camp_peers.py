"""Peers for any number of camps. Each gives a camp for every node; set-up is not timed."""

import multiprocessing
import time

import chszlablib
import igraph
import numpy as np
import scipy.sparse as sp
from bioimage_cpp.graph import UndirectedGraph, multicut

# SCC takes whole weights, so others are scaled to this mean size and rounded.
WHOLE_SCALE = 1000


def frustration_of_rows(source, target, weight, camps):
    return np.abs(weight[(camps[source] == camps[target]) != (weight > 0)]).sum()


def frustration(graph, camps):
    return frustration_of_rows(*graph.rows, camps)


def net_matrix(graph):
    source, target, weight = (column[graph.source != graph.target] for column in graph.rows)
    matrix = sp.csr_array((weight, (source, target)), (graph.node_starts[-1],) * 2)
    return matrix + matrix.T


def net_edges(graph):
    upper = sp.triu(net_matrix(graph), format="coo")
    return graph.node_starts[-1], upper.row, upper.col, upper.data


def scc(graph, seconds):
    """ScalableCorrelationClustering's memetic search."""
    matrix = net_matrix(graph)
    if (matrix.data % 1).any():
        matrix.data = np.rint(matrix.data * WHOLE_SCALE / np.abs(matrix.data).mean())
        matrix.eliminate_zeros()
    given = chszlablib.Graph.from_csr(
        matrix.indptr, matrix.indices, edge_weights=matrix.data.astype(int)
    )
    search = chszlablib.Decomposition.evolutionary_correlation_clustering
    return search(given, time_limit=seconds).assignment


def multicut_objective(nodes, source, target, weight):
    ends = np.column_stack([source, target]).astype(np.uint64)
    return multicut.MulticutObjective(UndirectedGraph.from_edges(int(nodes), ends), weight)


def greedy_contraction(objective):
    return multicut.GreedyAdditiveMulticut().optimize(objective)


def kernighan_lin(graph, seconds):
    """From greedy contraction. It has no time limit, so it is stopped if it takes thrice as long,
    and then the contraction counts."""
    edges = net_edges(graph)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        contracted = pool.apply(_contracted, (edges, False))
        try:
            return pool.apply_async(_contracted, (edges, True)).get(3 * seconds)
        except multiprocessing.TimeoutError:
            return contracted


def _contracted(edges, improved):
    objective = multicut_objective(*edges)
    camps = greedy_contraction(objective)
    return multicut.KernighanLinMulticut().optimize(objective) if improved else camps


def leiden_once(network, weights, start=None):
    found = network.community_leiden("CPM", weights, resolution=0, initial_membership=start)
    return np.array(found.membership)


def leiden(graph, seconds):
    """Iterations from the latest partition, and a fresh start whenever those stop gaining."""
    nodes, source, target, weight = net_edges(graph)
    network, weights = igraph.Graph(nodes, np.column_stack([source, target])), weight.tolist()
    deadline, found, start, last = time.perf_counter() + seconds, [], None, np.inf
    while time.perf_counter() < deadline:
        camps = leiden_once(network, weights, start)
        value = frustration(graph, camps)
        found = [min([*found, (value, camps)], key=lambda pair: pair[0])]
        start, last = (camps.tolist(), value) if value < last else (None, np.inf)
    return found[0][1]
