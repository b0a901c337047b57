"""Turns a file that people made, of edges or of pins, into plain text."""

import json
import lzma
import zlib

import psutil
from fsspec.utils import infer_compression

from signsplit.importing.foreign import refuse_binary
from signsplit.io.storage import locate
from signsplit.model.errors import InputError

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
    filesystem, path = locate(url)
    # Of a zip archive, fsspec would read the first member alone.
    compression = infer_compression(path)
    largest = psutil.virtual_memory().total // _MEMORY_PER_BYTE
    try:
        with filesystem.open(
            path, compression=None if compression == "zip" else compression
        ) as file:
            content: bytes = file.read(largest + 1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', None) or error}.") from error
    if len(content) > largest:
        raise InputError(
            f"it holds over {largest / 1e9:.1f} GB of text, more than this machine can import at "
            "once; split it, and import each part by itself."
        )
    return content
