import os
import subprocess
import sys

import pytest

FORKING = """
import multiprocessing
import numpy as np, signsplit

def frustration(solver):
    return signsplit.partition(np.eye(3) - 1, solver=solver).frustration

frustration("gradient")
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(frustration, ["auto"]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_can_load_more_kernels():
    run = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True)
    assert run.stdout == "1.0\n", run.stderr
