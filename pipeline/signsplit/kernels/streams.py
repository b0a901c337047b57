"""Random numbers that depend on a seed and a position alone, and so not on how work is cut."""

import hashlib

import numpy as np

from signsplit.kernels.jit import leaf, signed

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def stream(seed: int | np.uint64, *path: int) -> np.uint64:
    """The seed of one piece of work, named by a path of small numbers."""
    digest = hashlib.blake2b(repr((int(seed), *map(int, path))).encode(), digest_size=8).digest()
    return np.uint64(int.from_bytes(digest, "little"))


@leaf
def mix(word: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64: a bijection in which each bit affects all others."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@leaf
def scramble(seed: np.uint64, position: int) -> np.uint64:
    """64 random bits: the SplitMix64 generator's output at `position`."""
    return mix(seed + np.uint64(position + 1) * GOLDEN)


@leaf
def advanced(state: np.uint64) -> np.uint64:
    """One step of a linear congruential generator, which is cheaper. Use its top bits alone."""
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@leaf
def below(state: np.uint64, count: int) -> int:
    """A random number under `count`, from the top bits."""
    return signed((state >> np.uint64(32)) * np.uint64(count) >> np.uint64(32))
