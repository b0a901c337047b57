"""The settings models as one flat list of parameters, shared by the flow and the command line."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic.fields import FieldInfo

from signsplit.model.errors import InputError
from signsplit.model.export_options import ExportOptions
from signsplit.model.import_options import ImportOptions
from signsplit.model.run_settings import FOLDER_SETTINGS, RunSettings
from signsplit.model.solver_settings import SolverSettings
from signsplit_flows.cluster_settings import ClusterSettings

PARAMETERS: dict[str, FieldInfo] = {
    "inputs": RunSettings.model_fields["inputs"],
    "out": RunSettings.model_fields["out"],
    **SolverSettings.model_fields,
    **{name: field for name, field in RunSettings.model_fields.items() if name != "search"},
    **ClusterSettings.model_fields,
}
_NOT_IN_SPLIT = {*FOLDER_SETTINGS, *ClusterSettings.model_fields, "to", "input"} - {"workers"}
# Where an import and a run have an option of one name, the import's says what it takes.
_OF_ALL_STEPS = PARAMETERS | ImportOptions.model_fields | ExportOptions.model_fields
SPLIT_PARAMETERS = {name: f for name, f in _OF_ALL_STEPS.items() if name not in _NOT_IN_SPLIT}


def settings_from(parameters: Mapping[str, Any]) -> tuple[RunSettings, ClusterSettings]:
    search = SolverSettings.pick(parameters)
    return RunSettings.pick({**parameters, "search": search}), ClusterSettings.pick(parameters)


def with_plain_paths(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Accept `Path` objects, and one input in place of a list, as Python callers expect."""

    def plain(value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    values = {name: plain(value) for name, value in parameters.items()}
    inputs = values["inputs"]
    # Tables and graphs iterate over names, which would pass for paths.
    listed = isinstance(inputs, Iterable) and not {"columns", "edges"} & set(dir(inputs))
    paths = [plain(path) for path in inputs] if listed and not isinstance(inputs, str) else [inputs]
    if not all(isinstance(path, str) for path in paths):
        raise InputError(
            f"inputs is a {type(inputs).__name__}; the flow takes paths or URLs of Parquet files. "
            "Write it with to_parquet, or call signsplit.partition or partition_many in memory."
        )
    return {**values, "inputs": paths}
