"""What a user may ask of an export."""

from pathlib import PurePosixPath
from typing import Annotated, Self

from pydantic import Field, model_validator

from signsplit.model.settings import Metavar, Settings, flag

TABLE_FORMATS, GRAPH_FORMATS = (".csv", ".xlsx"), (".gexf", ".graphml", ".svg")
_FORMATS = {"wide": TABLE_FORMATS, "table": TABLE_FORMATS, "input": GRAPH_FORMATS}


class ExportOptions(Settings):
    """The name of the file to write tells its format."""

    to: Annotated[str, Metavar("FILE")] = Field(
        description="The .csv, .xlsx, .gexf, .graphml or .svg file to write."
    )
    graph: Annotated[tuple[str, ...], Metavar("ID")] = Field(
        default=(), description="Only this graph. Repeatable."
    )
    wide: bool = Field(default=False, description="A row per node, and a column per graph.")
    table: Annotated[str | None, Metavar("NAME")] = Field(
        default=None, description="Only this table, such as graphs. CSV has nodes by default."
    )
    node_attributes: Annotated[str | None, Metavar("TABLE")] = Field(
        default=None, description="CSV or Parquet file with more columns for the nodes."
    )
    node_column: Annotated[str | None, Metavar("NAME")] = Field(
        default=None, description="Its column of node ids, if that is not 'node' or 'id'."
    )
    input: Annotated[str | None, Metavar("INPUT")] = Field(
        default=None, description="The run's input, if it has moved."
    )

    @property
    def format(self) -> str:
        return PurePosixPath(self.to).suffix.lower()

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.format not in (known := TABLE_FORMATS + GRAPH_FORMATS):
            raise ValueError(f"--to is {self.to!r}; it should end in one of {', '.join(known)}")
        for name, formats in _FORMATS.items():
            if getattr(self, name) and self.format not in formats:
                raise ValueError(f"{flag(name)} is for {' or '.join(formats)} files; leave it out")
        if self.wide and self.table not in (None, "nodes"):
            raise ValueError("--wide is a form of the nodes table; drop it or --table")
        if self.node_column and not self.node_attributes:
            raise ValueError("--node-column needs --node-attributes")
        return self
