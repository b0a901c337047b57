"""The name of a graph that has a file to itself."""

import posixpath
import re
from collections.abc import Sequence

from signsplit.model.errors import InputError
from signsplit.model.redaction import without_secrets

# Other endings may be part of the name, as in out.bitcoin or be100.1.
_EXTENSION = re.compile(
    r"(?i)\.(parquet|parq|pq|gzip|snappy|zstd?|lz4|br|brotli)$"
    r"|(\.(csv|tsv|tab|txt|dat|edges|edgelist|sif|mtx|mm|graphml|gml|gexf|xml|net|paj|rudy|mc))?"
    r"(\.(gz|bz2|xz))?$"
)


def graph_names(paths: Sequence[str]) -> list[str]:
    """The files' names or, if two are equal, their paths below the folder that they share."""
    given, paths = set(paths), [without_secrets(path) for path in paths]
    if len(set(paths)) < len(given):
        raise InputError(
            "some inputs differ only in their query or password, which cannot name a graph; "
            "save them as files with different names."
        )
    shared = posixpath.commonprefix(paths).rfind("/") + 1
    below = [path[shared:] for path in paths]
    stems = [_EXTENSION.sub("", path, count=1) for path in below]
    for names in ([posixpath.basename(stem) for stem in stems], stems):
        if len(set(names)) == len(names):
            return names
    return below
