"""A private folder that ends with this process, even if the process is killed."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

# However the parent ends, the pipe closes. A service manager or a batch system then sends SIGTERM
# to whatever is left, which must not cut the removal short.
_REMOVE_AT_END_OF_INPUT = """
import shutil, signal, sys
signal.signal(signal.SIGTERM, signal.SIG_IGN)
sys.stdin.read()
shutil.rmtree(sys.argv[1], ignore_errors=True)
"""


@contextmanager
def private_folder(parent: Path) -> Iterator[str]:
    """No run removes another's folder, since it cannot tell if one on another host is alive."""
    with TemporaryDirectory(prefix=".signsplit-", dir=parent) as folder:
        remover = [sys.executable, "-I", "-S", "-c", _REMOVE_AT_END_OF_INPUT, folder]
        # In a session of its own, it outlives a kill of the whole process group.
        with subprocess.Popen(remover, stdin=subprocess.PIPE, start_new_session=True):
            yield folder
