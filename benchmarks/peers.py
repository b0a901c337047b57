"""dwave-samplers and openjij, each running one long anneal of a graph."""

import time
from dataclasses import dataclass

import dimod
import numpy as np
import openjij
from dwave.samplers import SimulatedAnnealingSampler

from signsplit.methods.scoring import score
from signsplit.model.graph import GraphBatch

PEERS = ("dwave-samplers", "openjij")
# Inverse temperatures that suit weights of 1; they are divided by the mean absolute weight.
HAND_SET_BETAS = (0.1, 5.0)


@dataclass(frozen=True)
class Anneal:
    frustration: float
    seconds: float
    """What the peer reports for sampling, so without its set-up, less any wait for a core."""


class Peer:
    def __init__(self, name: str, graph: GraphBatch, *, hand_set: bool) -> None:
        self._name, self._graph = name, graph
        source, target, weight = (column[graph.source != graph.target] for column in graph.rows)
        fields = np.zeros(graph.node_starts[-1])
        self._model = dimod.BQM.from_numpy_vectors(fields, (source, target, -weight), 0, "SPIN")
        unit = np.abs(weight).mean()
        self._betas = tuple(beta / unit for beta in HAND_SET_BETAS) if hand_set else None

    def anneal(self, sweeps: int, seed: int) -> Anneal:
        began, cpu_began = time.perf_counter(), time.thread_time()
        if self._name == "dwave-samplers":
            samples = SimulatedAnnealingSampler().sample(
                self._model, num_sweeps=sweeps, beta_range=self._betas, seed=seed
            )
            seconds = samples.info["timing"]["sampling_ns"] / 1e9
        else:
            hot, cold = self._betas or (None, None)
            samples = openjij.SASampler().sample(
                self._model, num_sweeps=sweeps, beta_min=hot, beta_max=cold, seed=seed
            )
            seconds = samples.info["execution_time"] / 1e6
        seconds *= (time.thread_time() - cpu_began) / (time.perf_counter() - began)
        best = samples.first.sample
        camps = np.array([best[node] for node in range(len(best))], np.int8)
        return Anneal(score(self._graph, camps).frustration[0], seconds)

    def sweeps_per_second(self) -> float:
        sweeps = 50
        while (seconds := self.anneal(sweeps, seed=0).seconds) < 0.2:
            sweeps *= 3
        return sweeps / seconds
