"""The vector kernels against plain NumPy, on this processor and as compiled for older ones."""

import os
import platform
import re
import subprocess
import sys

import numpy as np
import pytest
from llvmlite import binding, ir
from numba import types
from numba.core.registry import cpu_target

from builders import batch_of, random_rows
from signsplit.kernels.anneal.annealing import cool, limit_table
from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.kernels.jit import has_feature
from signsplit.kernels.simd import vectors
from signsplit.methods.two_camps.annealer import Annealer
from signsplit.methods.two_camps.components import Components
from signsplit.methods.two_camps.population import Population
from sweep_oracle import cold_sweep, frustrations, spins_of

NODES = 3000


@pytest.fixture(scope="module")
def components():
    """Small whole weights, which round exactly, with nodes that need each width of lane."""
    random = np.random.default_rng(0)
    rows = random_rows(random, NODES, 2 * NODES) + [(k, (k + 1) % NODES, 4) for k in range(NODES)]
    for hub, spokes in ((0, NODES), (1, 200)):
        rows += [(hub, k, random.choice([-1, 1])) for k in range(spokes)]
    return Components(couplings_of(batch_of(rows)), np.array([0, NODES]))


def random_words():
    return np.random.default_rng(1).integers(2**64, size=NODES, dtype=np.uint64)


def cooled(components, schedule, ranges, spread_nodes=0):
    words, rounded = random_words(), Annealer(components)._rounded
    assert set(rounded.bits) == {8, 16, 32}
    given = components.couplings, rounded, components.starts, limit_table(), words
    for chosen in ranges:
        cool(*given, np.zeros(64 * spread_nodes, np.int8), schedule, chosen)
    return words


def test_a_cold_sweep_makes_each_move_that_loses_nothing(components):
    spins = cold_sweep(components.couplings, spins_of(random_words(), 64))
    words = cooled(components, Schedule(np.array([1]), 0.4, 0.06, np.uint64(0)), [(0, 1)])
    assert (spins_of(words, 64) == spins).all()


def test_lanes_are_scored_exactly(components):
    words = random_words()
    words[: NODES // 3], words[-NODES // 3 :] = 0, 2**64 - 1
    expected = frustrations(components.couplings, spins_of(words, 64))
    assert (Population.scored(components, words).values == expected).all()


def test_ranges_add_up_and_cooling_gains(components):
    schedule = Schedule(np.array([100]), 0.4, 0.06, np.uint64(0))
    words = cooled(components, schedule, [(0, 100)])
    assert (cooled(components, schedule, [(0, 7), (7, 60), (60, 500)]) == words).all()
    assert (cooled(components, schedule, [(0, 1), (1, 100)], NODES) == words).all()
    quenched = cooled(components, schedule, [(98, 100)] * 50)
    assert (
        Population.scored(components, words).values.max()
        < Population.scored(components, quenched).values.min()
    )


@pytest.mark.parametrize(("camps", "most"), [(types.uint64, 32), (types.int8, 18)], ids=str)
def test_the_loop_over_arcs_is_short_on_arm(monkeypatch, camps, most):
    """Built bit by bit, a mask alone takes over 100 instructions there."""
    monkeypatch.setattr(vectors, "_CASTS_MASKS_WELL", False)

    context, number = cpu_target.target_context, types.int64
    arrays = camps[::1], number, types.uint32[::1], types.int32[::1]
    kinds = *arrays, number, number, number, number, types.int8[::1], number
    signature, emit = vectors.move_in_8_bits.__wrapped__(None, *kinds)
    given = list(map(context.get_value_type, kinds))
    function = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), given), "move")
    builder = ir.IRBuilder(function.append_basic_block())
    emit(context, builder, signature, function.args)
    builder.ret_void()

    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple("aarch64-linux-gnu").create_target_machine(opt=3)
    module = binding.parse_assembly(str(function.module))
    passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(3))
    passes.getModulePassManager().run(module, passes)
    assembly = machine.emit_assembly(module)

    loops = re.findall(r"^(\.LBB0_\d+):((?:(?!^\.LBB).)*?\1)$", assembly, re.M | re.S)
    per_arc = [
        len(re.findall(r"^\t[a-z]", body, re.M)) / len(re.findall(r"\tld1r\t|\tdup\t", body))
        for _, body in loops
    ]
    assert per_arc
    assert max(per_arc) <= most


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 processors")
@pytest.mark.parametrize(
    ("processor", "features"), [("generic", ""), ("haswell", "+avx2")], ids=["generic", "AVX2"]
)
def test_older_processors(processor, features, tmp_path):
    """The generic one builds masks as ARM does."""
    if features and has_feature("avx2") and not has_feature("avx512f"):
        pytest.skip("the other tests ran on such a processor")
    environment = {
        "NUMBA_CPU_NAME": processor,
        "NUMBA_CPU_FEATURES": features,
        "SIGNSPLIT_CACHE_DIR": str(tmp_path),
    }
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "not older and not arm"]
    run = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert "3 passed" in run.stdout, run.stdout
