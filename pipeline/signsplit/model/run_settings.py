"""What a user may ask of a run."""

import re
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from signsplit.model.settings import Flag, Metavar, Settings
from signsplit.model.solver_settings import SolverSettings

NullModel = Literal["shuffle", "signed-degree"]

# The settings of a run that mean nothing without a lasting folder.
FOLDER_SETTINGS = frozenset({"inputs", "out", "fresh", "improve", "max_gone", "report"})

_NUMBER = r"(\d+(?:\.\d+)?)"
_DURATION = re.compile(rf"(?:{_NUMBER}d)?(?:{_NUMBER}h)?(?:{_NUMBER}m(?:in)?)?(?:{_NUMBER}s?)?")
_UNITS = 86_400, 3_600, 60, 1


class InputSettings(Settings):
    """Where the edges are, and how their columns are named."""

    inputs: list[str] = Field(min_length=1, description="Parquet files, folders, globs or URLs.")
    graph_column: str | None = Field(default=None, description="Column that names the graph.")
    source_column: str | None = Field(default=None, description="Column of each row's first end.")
    target_column: str | None = Field(default=None, description="Column of each row's second end.")
    weight_column: str | None = Field(default=None, description="Column of signed weights.")
    grouping: Annotated[
        Literal["column", "graph-per-file", "one-graph"],
        Flag("graph-per-file", "Each file is a graph named after it."),
        Flag("one-graph", "All rows are one graph."),
    ] = Field(default="column", description="What tells one graph's rows from another's.")


class AnalysisSettings(Settings):
    """What to find out about each graph besides its partition."""

    null_samples: int = Field(
        default=0, ge=0, le=1_000_000, description="Random graphs to compare each graph with."
    )
    null_model: NullModel = Field(
        default="shuffle",
        description="Shuffle the weights, or rewire and keep friendly and hostile degrees.",
    )
    triangles: bool = Field(default=False, description="Report the share of balanced triangles.")
    keep: int = Field(
        default=0, ge=0, le=1000, description="Also give up to so many distinct good partitions."
    )

    @field_validator("null_model")
    @classmethod
    def _check_null_model(cls, model: NullModel, others: ValidationInfo) -> NullModel:
        if model != "shuffle" and not others.data.get("null_samples"):
            raise ValueError("it needs a number of null samples, such as 99")
        return model

    @property
    def samples(self) -> range:
        """The numbers of the null samples to solve, of which 0 is the graph itself."""
        return range(self.null_samples and self.null_samples + 1)


class RunSettings(AnalysisSettings, InputSettings):
    """One run, from input to published result."""

    out: Annotated[str, Metavar("DIR")] = Field(
        min_length=1, description="Folder or URL that holds the runs."
    )
    search: SolverSettings = Field(
        default_factory=SolverSettings, description="How graphs are solved."
    )
    fresh: bool = Field(default=False, description="Ignore earlier runs in the output folder.")
    improve: bool = Field(
        default=False, description="Search unchanged graphs further, unless proved optimal."
    )
    max_invalid: Annotated[float, Metavar("FRACTION")] = Field(
        default=0.5, ge=0, le=1, description="Share of bad graphs that still lets the run publish."
    )
    max_gone: Annotated[float, Metavar("FRACTION")] = Field(
        default=1.0, ge=0, le=1, description="Share of the last run's graphs that may be missing."
    )
    pins: Annotated[str | None, Metavar("TABLE")] = Field(
        default=None, description="Parquet or CSV table of node, camp and optionally graph_id."
    )
    start: Annotated[str | None, Metavar("TABLE")] = Field(
        default=None, description="Camps to start from, in a table like that of the pins."
    )
    deadline: Annotated[float | str | None, Metavar("DURATION")] = Field(
        default=None, description="Publish the best found within this time, such as 90s or 2h."
    )
    series: bool = Field(
        default=False, description="Treat the graphs, in id order, as one network over time."
    )
    report: bool = Field(default=False, description="Write DIR/report.html after publishing.")

    @field_validator("deadline", mode="before")
    @classmethod
    def _in_seconds(cls, given: object) -> float | None:
        if given is None:
            return None
        text = str(given.total_seconds() if isinstance(given, timedelta) else given).lower()
        if not (match := _DURATION.fullmatch(text.replace(" ", ""))) or not any(match.groups()):
            raise ValueError("it should be seconds, or a duration such as 90s, 45m or 1h30m")
        return sum(float(n or 0) * unit for n, unit in zip(match.groups(), _UNITS, strict=True))

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.fresh and self.improve:
            raise ValueError("--improve builds on the earlier run that --fresh ignores; drop one")
        if self.fresh and self.max_gone < 1:
            raise ValueError("--max-gone looks at the earlier run that --fresh ignores; drop one")
        if self.series and self.grouping == "one-graph":
            raise ValueError("--series needs several graphs; drop it or --one-graph")
        return self
