"""Time any checkout of signsplit, in a process of its own, through its public Python call."""

import pickle
import subprocess
import sys
import time
from pathlib import Path


class Checkout:
    """With `cpu_clock`, its limits and seconds leave out waiting for a core."""

    def __init__(self, python=sys.executable, *, cpu_clock=False):
        command = [python, __file__, *["--cpu-clock"] * cpu_clock]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def solve(self, graph, **settings):
        """The frustration, its lower bound, and the solver's seconds."""
        columns = dict(zip(("source", "target", "weight"), graph.rows, strict=True))
        pickle.dump((columns, settings), self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    @classmethod
    def at(cls, folder, **options):
        return cls(Path(folder, ".venv/bin/python"), **options)


def serve():
    if "--cpu-clock" in sys.argv:
        time.perf_counter = time.process_time
    import pyarrow as pa

    import signsplit

    while sys.stdin.buffer.peek():
        columns, settings = pickle.load(sys.stdin.buffer)
        found = signsplit.partition(pa.table(columns), **settings)
        pickle.dump((found.frustration, found.lower_bound, found.seconds), sys.stdout.buffer)
        sys.stdout.flush()


if __name__ == "__main__":
    serve()
