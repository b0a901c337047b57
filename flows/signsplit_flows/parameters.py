"""The settings models as one flat list of parameters, shared by the flow and the command line."""

import os
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from signsplit.model.errors import InputError
from signsplit.model.run_settings import RunSettings
from signsplit.model.solver_settings import SolverSettings
from signsplit_flows.cluster_settings import ClusterSettings, flag

_Model = TypeVar("_Model", bound=BaseModel)

PARAMETERS: dict[str, FieldInfo] = {
    "inputs": RunSettings.model_fields["inputs"],
    "out": RunSettings.model_fields["out"],
    **SolverSettings.model_fields,
    **{name: field for name, field in RunSettings.model_fields.items() if name != "search"},
    **ClusterSettings.model_fields,
}


def settings_from(parameters: Mapping[str, Any]) -> tuple[RunSettings, ClusterSettings]:
    search = build(SolverSettings, parameters)
    return build(RunSettings, {**parameters, "search": search}), build(ClusterSettings, parameters)


def build(model: type[_Model], values: Mapping[str, Any]) -> _Model:
    """Fill a model with those of the values that are its own."""
    try:
        return model(**{name: values[name] for name in model.model_fields if name in values})
    except ValidationError as error:
        problem = error.errors()[0]
        rule = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if problem["loc"]:
            rule = f"{flag(str(problem['loc'][0]))} is {problem['input']!r}; {rule}"
        raise InputError(f"{rule}.") from None


def with_plain_paths(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Accept `Path` objects, and one input in place of a list, as Python callers expect."""

    def plain(value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    values = {name: plain(value) for name, value in parameters.items()}
    inputs = values["inputs"]
    values["inputs"] = [inputs] if isinstance(inputs, str) else [plain(path) for path in inputs]
    return values
