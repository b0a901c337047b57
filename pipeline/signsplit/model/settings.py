"""How settings are declared, once, for the command line, the flow and the Python calls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from signsplit.model.errors import InputError


@dataclass(frozen=True)
class Metavar:
    """Annotates a field with the word that stands for its value in `--help`."""

    word: str


@dataclass(frozen=True)
class Flag:
    """Annotates a field with a choice that is a flag of its own on the command line."""

    choice: str
    meaning: str


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


class Settings(BaseModel):
    """Each field is an option and a keyword. One declared with `repr=False` may hold secrets."""

    # A command uses few of the models, and building one takes milliseconds.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def pick(cls, values: Mapping[str, Any], spell: Callable[[str], str] = flag) -> Self:
        """Take those of the values that are this model's. An error names one as `spell` does."""
        try:
            return cls(**{name: values[name] for name in cls.model_fields if name in values})
        except ValidationError as error:
            problem = error.errors()[0]
        rule = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if problem["loc"]:
            name = str(problem["loc"][0])
            value = repr(problem["input"]) if cls.model_fields[name].repr else "wrong"
            rule = f"{spell(name)} is {value}; {rule}"
        raise InputError(f"{rule}.")
