"""Writes a run in the format that a file's name asks for."""

from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path

from signsplit.export.attributes import NodeAttributes
from signsplit.export.network import read_network
from signsplit.export.spreadsheets import as_csv, as_workbook
from signsplit.export.tables import sheets
from signsplit.io import storage
from signsplit.io.results.published import PublishedRun
from signsplit.model.errors import InputError
from signsplit.model.export_options import TABLE_FORMATS, ExportOptions
from signsplit.model.wording import counted

_LIBRARIES = {".xlsx": "xlsxwriter", ".svg": "matplotlib"}


class Exporter:
    """Checks what it can at once, so that no search is run for a file that cannot be written."""

    def __init__(self, options: ExportOptions, inputs: Sequence[str] = ()) -> None:
        """`inputs` are files that it must not replace."""
        self.options, url = options, storage.absolute(options.to)
        if (library := _LIBRARIES.get(options.format)) and not find_spec(library):
            raise InputError(
                f"{options.format} files need {library}; install signsplit with its 'export' extra."
            )
        if storage.exists(url) and not storage.is_file(url):
            raise InputError(f"--to is {options.to}, which is a folder; name a file.")
        self._refuse_to_replace([*inputs, options.node_attributes])
        self._attributes = None
        if options.node_attributes:
            self._attributes = NodeAttributes.read(options.node_attributes, options.node_column)

    def write(self, run: PublishedRun) -> str:
        """Write the file whole or not at all, and say what it holds."""
        self._refuse_to_replace(run.manifest["settings"].get(name) for name in ("pins", "start"))
        in_tables = self.options.format in TABLE_FORMATS
        content, holds = self._tables(run) if in_tables else self._network(run)
        storage.write_whole(self.options.to, content)
        return f"Wrote {self.options.to}: {holds}."

    def _refuse_to_replace(self, inputs: Iterable[str | None]) -> None:
        for given in filter(None, inputs):
            if _same_file(*map(storage.absolute, (self.options.to, given))):
                raise InputError(f"--to would replace the input {given}; choose another name.")

    def _tables(self, run: PublishedRun) -> tuple[bytes, str]:
        tables = sheets(run, self.options, self._attributes)
        content = as_csv(*tables.values()) if self.options.format == ".csv" else as_workbook(tables)
        return content, ", ".join(f"{n} ({counted(len(t), 'row')})" for n, t in tables.items())

    def _network(self, run: PublishedRun) -> tuple[bytes, str]:
        network = read_network(run, self.options, self._attributes)
        # Matplotlib and NetworkX are slow to import.
        if self.options.format == ".svg":
            from signsplit.export.figure import as_svg

            content = as_svg(network)
        else:
            from signsplit.export.network_files import as_gexf, as_graphml

            content = (as_gexf if self.options.format == ".gexf" else as_graphml)(network)
        holds = f"{counted(len(network.nodes), 'node')}, {counted(len(network.weight), 'edge')}"
        return content, holds


def _same_file(one: str, other: str) -> bool:
    paths = Path(one), Path(other)
    return one == other or (all(path.exists() for path in paths) and paths[0].samefile(paths[1]))
