"""Decoding the first rows on one core, while another imports what the stages need."""

from contextlib import suppress
from itertools import pairwise

from signsplit.io.input.dataset import Dataset
from signsplit.io.input.input_file import ALL_ROLES, EDGE_ROLES
from signsplit.io.input.rows import Extent, narrowed
from signsplit.io.shuffle.census import count_if_grouped
from signsplit.model.errors import SignsplitError
from signsplit.runtime.executor import interrupted

_MOST_BYTES, _MOST_SHARE = 2**28, 1 / 16
_SAMPLE_ROWS = 10_000


def read_ahead(dataset: Dataset, memory: int) -> None:
    """Leave row groups with their files until interrupted. Nothing here may import Numba."""
    room, first_file = min(_MOST_BYTES, _MOST_SHARE * memory), dataset.files[0]
    # The stages meet the same fault again, and know what to do about it.
    with suppress(SignsplitError, OSError, LookupError):
        sample = Extent(first_file, 0, min(first_file.cuts[-1], _SAMPLE_ROWS))
        roles = EDGE_ROLES if count_if_grouped([sample]) else ALL_ROLES
        for file in dataset.files:
            for place, stop in pairwise(file.cuts):
                # Half a group is of no use, as the rest is decoded from the group's start.
                group = {}
                for table in map(narrowed, file.read(place, stop, roles)):
                    group[place], place, room = table, place + len(table), room - table.nbytes
                    if room < 0 or interrupted():
                        return
                file.ahead.update(group)
