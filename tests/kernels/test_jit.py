import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import signsplit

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


MIXING = """
import logging, sys
import numpy as np
from signsplit.kernels.graph.hashing import hash_texts

logging.basicConfig(level="INFO", stream=sys.stdout)
hashes = np.empty(1, np.uint64)
hash_texts(np.array([0, 1]), np.ones(1, np.uint8), hashes, hashes.copy())
print(hashes[0])
"""


def test_compiling_is_announced_whenever_it_happens_and_an_edit_to_a_helper_takes_effect(tmp_path):
    copy = shutil.copytree(Path(signsplit.__file__).parent, tmp_path / "signsplit")

    def run(**variables):
        env = os.environ | {"SIGNSPLIT_CACHE_DIR": str(tmp_path / "cache")} | variables
        output = subprocess.check_output([sys.executable, "-c", MIXING], cwd=tmp_path, env=env)
        return b"Compiling" in output, output.split()[-1]

    compiled, value = run()
    assert compiled and run() == (False, value)
    assert run(NUMBA_CPU_NAME="generic") == (True, value)
    (helper,) = copy.rglob("streams.py")
    helper.write_text(helper.read_text().replace("uint64(31)", "uint64(30)"))
    compiled, edited = run()
    assert compiled and edited != value


WARMING = """
import numpy as np, signsplit
from signsplit.kernels.{module} import {kernel} as kernel
from signsplit.kernels.bounds.packing import pack_components
from signsplit.methods.{method}.warm_up import warm_up

warm_up()
print(len(kernel.signatures), len(pack_components.signatures))
signsplit.partition(np.eye(30) - 1, max_camps={camps})
print(len(kernel.signatures), len(pack_components.signatures))
"""


@pytest.mark.parametrize(
    "names",
    [
        {"method": "two_camps", "camps": 2, "module": "anneal.lanes", "kernel": "wander"},
        {
            "method": "many_camps",
            "camps": 3,
            "module": "many_camps.matching",
            "kernel": "match_all",
        },
    ],
)
def test_the_warm_up_compiles_just_what_a_search_then_calls(names):
    program = WARMING.format(**names)
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"1"] * 4
