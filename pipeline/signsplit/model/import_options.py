"""What a user may say about the files to import."""

import re
from functools import cached_property
from typing import Literal

from pydantic import Field, field_validator

from signsplit.model.settings import Settings

FileFormat = Literal[
    "auto",
    "edges",
    "matrix",
    "gset",
    "matrix-market",
    "graphml",
    "gml",
    "gexf",
    "pajek",
    "sif",
    "networkx",
    "ising",
    "qubo",
]
_MAPPING = re.compile(r"\s*(\S.*?)\s*=\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*(?:,|$)")


class ImportOptions(Settings):
    """How files are read. Whatever is left open is taken from each file, or else asked for."""

    format: FileFormat = Field(default="auto", description="The files' format.")
    max_cut: bool | None = Field(
        default=None, description="The weights are a max-cut instance's: negate them."
    )
    symmetric: bool | None = Field(
        default=None, description="Each listed pair of a model counts twice, as in Biq Mac."
    )
    maximise: bool | None = Field(default=None, description="Negate a model, to find its maximum.")
    signs: bool = Field(default=False, description="Keep only each weight's sign.")
    map: str | None = Field(
        default=None, description="Weights for words or codes, as in Activation=1,Repression=-1."
    )
    header: bool | None = Field(default=None, description="The first row names the columns.")
    delimiter: str | None = Field(
        default=None, description="The character between columns, or 'tab' or 'space'."
    )
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    comments: bool | None = Field(
        default=None, description="Lines such as '#a,b,1' are comments rather than edges."
    )
    exact_ids: bool = Field(
        default=False, description="Keep apart ids that look like one node, such as 7 and 7.0."
    )
    encoding: str | None = Field(
        default=None, description="The text encoding if it is not Unicode, such as cp1252."
    )
    graph_column: str | None = Field(
        default=None, description="The column of graph ids: its name, or its position from 1."
    )
    source_column: str | None = Field(
        default=None, description="The column of sources: its name, or its position from 1."
    )
    target_column: str | None = Field(
        default=None, description="The column of targets: its name, or its position from 1."
    )
    weight_column: str | None = Field(
        default=None, description="The column of weights: its name, or its position from 1."
    )
    sign_column: str | None = Field(
        default=None, description="A column of signs to give to the weights, if they have none."
    )
    node_names: str | None = Field(
        default=None, description="The attribute that names the nodes in GraphML, GML or GEXF."
    )

    @field_validator("map")
    @classmethod
    def _check_map(cls, text: str | None) -> str | None:
        if text is not None:
            words = [word for word, _ in _MAPPING.findall(text)]
            if (
                not words
                or _MAPPING.sub("", text)
                or any(re.search("=.*,", word) for word in words)
            ):
                raise ValueError("it should be like Activation=1,Repression=-1")
            if len(set(words)) < len(words):
                raise ValueError("it should give each word one weight")
        return text

    @cached_property
    def words(self) -> dict[str, float]:
        """The weight that `map` gives to each word."""
        return {word: float(weight) for word, weight in _MAPPING.findall(self.map or "")}
