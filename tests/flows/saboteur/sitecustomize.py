"""Plants a fault in every Python process that has this folder on its PYTHONPATH.

SABOTAGE is "fault module:function". SABOTAGE_NOTES is a folder that the processes and the test
share. Each fault below is called in place of the function, and is given the function first.
"""

import errno
import functools
import importlib.util
import os
import signal
import sys
import time
from pathlib import Path
from types import SimpleNamespace

NOTES = Path(os.environ["SABOTAGE_NOTES"])
POISON = 666.0


def count(name):
    """How often this point has been reached, by all processes together."""
    for number in range(1, 10_000):
        try:
            (NOTES / f"{name}-{number}").touch(exist_ok=False)
        except FileExistsError:
            continue
        return number
    raise AssertionError


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def die_at_once(function, *args, **kwargs):
    die()


def die_before_and_after_work(function, *args, **kwargs):
    """One worker dies with nothing written, and another just after writing."""
    call = count("call")
    if call == 1:
        die()
    result = function(*args, **kwargs)
    if call == 2:
        die()
    return result


def die_of_poison(function, *args, **kwargs):
    loaded = function(*args, **kwargs)
    if (loaded.graphs.weight == POISON).any():
        die()
    return loaded


def stall_after_the_first(function, *args, **kwargs):
    """Behave as a long search does, until the test writes the note `go`."""
    from signsplit.runtime.executor import stop_requested

    if count("call") > 1:
        (NOTES / "stalled").touch()
        while not (NOTES / "go").exists():
            if stop_requested.get()():
                raise KeyboardInterrupt
            time.sleep(0.02)
    return function(*args, **kwargs)


def fill_the_disk(function, *args, **kwargs):
    """Files cannot grow from the second call on, so a real write fails half-way."""
    import resource

    if count("call") > 1:
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    return function(*args, **kwargs)


def drop_the_connection(function, *args, **kwargs):
    """Fail once more than a task retries by itself, and spare it the waits between."""
    import tenacity

    tenacity.nap.time = SimpleNamespace(sleep=lambda _: None)
    if count("call") <= 6:
        raise OSError(errno.ECONNRESET, "Connection reset by peer")
    return function(*args, **kwargs)


def refuse_to_write_in_the_cache(function):
    def refuse(event, arguments):
        if event != "open" or not str(arguments[0]).startswith(os.environ["SIGNSPLIT_CACHE_DIR"]):
            return
        if arguments[2] & (os.O_WRONLY | os.O_RDWR):
            count("refused")
            raise OSError(errno.EROFS, "Read-only file system")

    sys.addaudithook(refuse)
    return function()


class Planter:
    """Swaps the function as soon as its module has been imported."""

    def __init__(self, fault, target):
        self.fault = fault
        self.module, self.name = target.split(":")

    def find_spec(self, name, *_):
        if name != self.module:
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_plant(module):
            execute(module)
            function = getattr(module, self.name)

            @functools.wraps(function)
            def faulty(*args, **kwargs):
                return self.fault(function, *args, **kwargs)

            setattr(module, self.name, faulty)

        spec.loader.exec_module = execute_and_plant
        return spec


fault, target = os.environ["SABOTAGE"].split()
sys.meta_path.insert(0, Planter(globals()[fault], target))
