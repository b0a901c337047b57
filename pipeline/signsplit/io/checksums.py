"""Result files, which are read only if they still hold what was written."""

import hashlib
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from signsplit.io.input.input_file import open_binary
from signsplit.io.retries import retrying
from signsplit.model.errors import SignsplitError


class DamagedError(SignsplitError):
    """The result file at the given URL is missing, or is not as it was written."""

    def __str__(self) -> str:
        return f"{self.args[0]} is missing or damaged; restore it, or run again."


def checksum_of(content: bytes | pa.Buffer) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class StoredFile:
    """A Parquet file of results. Those of format 1 have no checksum."""

    url: str
    checksum: str | None

    def is_whole(self) -> bool:
        try:
            self._content()
        except DamagedError:
            return False
        return True

    def read(self, columns: list[str] | None = None) -> pa.Table:
        content = pa.BufferReader(self._content())
        try:
            table = pq.ParquetFile(content).read(columns, use_threads=False)
            table.validate(full=self.checksum is None)
            return table.select(columns) if columns else table
        except (pa.ArrowException, OSError, KeyError, ValueError) as error:
            raise DamagedError(self.url) from error

    @retrying
    def _content(self) -> pa.Buffer:
        try:
            with open_binary(self.url) as file:
                content = file.read_buffer()
        except FileNotFoundError as error:
            raise DamagedError(self.url) from error
        if self.checksum not in (None, checksum_of(content)):
            raise DamagedError(self.url)
        return content
