"""Turns a file that people made, of edges or of pins, into plain text."""

import io
import json
import lzma
import zlib
from pathlib import Path

import psutil
from fsspec.compression import compr
from fsspec.utils import infer_compression

from signsplit.importing.foreign import refuse_binary
from signsplit.io import storage
from signsplit.io.retries import StorageError, retrying
from signsplit.model.errors import InputError
from signsplit.model.redaction import without_secrets

_MEMORY_PER_BYTE = 16


def read_text(url: str, encoding: str | None = None) -> bytes:
    """A file's text in UTF-8, with lines that end in LF."""
    content = _read_bytes(url)
    refuse_binary(content)
    try:
        text = content.decode(encoding or json.detect_encoding(content))
    except LookupError as error:
        raise InputError(f"--encoding {encoding} is not known; try cp1252.") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line} is not {error.encoding} text; save it as UTF-8. An import can also be "
            "told the encoding, as in --encoding cp1252 for a Western Windows."
        ) from error
    if "\0" in text[:1000]:
        raise InputError("it holds zero bytes, so it is damaged or of an unknown format; use CSV.")
    # Files joined end to end have byte-order marks in the middle too.
    return text.replace("\ufeff", "").encode().replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _read_bytes(url: str) -> bytes:
    # Of a zip archive, fsspec would read the first member alone.
    compression = infer_compression(without_secrets(storage.locate(url)[1]))
    largest = psutil.virtual_memory().total // _MEMORY_PER_BYTE
    try:
        content = _stored_bytes(url, largest + 1)
        # A web server or a browser may have unpacked a .gz file on the way.
        unpacked = compression == "gzip" and not content.startswith(b"\x1f\x8b")
        if compression not in (None, "zip") and not unpacked and len(content) <= largest:
            content = compr[compression](io.BytesIO(content), mode="rb").read(largest + 1)
    except StorageError:
        raise
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', None) or error}.") from error
    if len(content) > largest:
        raise InputError(
            f"it holds over {largest / 1e9:.1f} GB of text, more than this machine can import at "
            "once; split it, and import each part by itself."
        )
    return content


@retrying
def _stored_bytes(url: str, most: int) -> bytes:
    # Over HTTP, `open` would report a server that is down as a missing file.
    if not storage.exists(url):
        raise FileNotFoundError("No such file or directory")
    filesystem, path = storage.locate(url)
    # fsspec seeks in a local file, which may be a pipe.
    with Path(path).open("rb") if storage.is_local(filesystem) else filesystem.open(path) as file:
        return bytes(file.read(most))
