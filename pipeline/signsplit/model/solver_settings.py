"""What a user may ask of the solvers."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from signsplit.model.settings import Metavar, Settings

if TYPE_CHECKING:
    from signsplit.model.camps import CampLabels

# More would take days on the smallest graph, unless a clock or a target ends them.
_MOST_RESTARTS, _MOST_STEPS = 100_000_000, 1_000_000


def _has_target(values: Mapping[str, object]) -> bool:
    return any(values.get(name) is not None for name in ("target", "target_cut", "target_energy"))


class Budget(Settings):
    """How long each graph is searched. With nothing set, the effort follows from the graph."""

    seed: int = Field(default=0, ge=0, lt=2**63, description="Seed of every random stream.")
    time_limit: Annotated[float | None, Metavar("SECONDS")] = Field(
        default=None, gt=0, description="Seconds to search each graph, unless it is proved optimal."
    )
    target: float | None = Field(
        default=None, ge=0, description="Stop searching a graph at this frustration or less."
    )
    target_cut: float | None = Field(default=None, description="The same, at this cut or more.")
    target_energy: float | None = Field(
        default=None, description="The same, at this energy or less."
    )
    prove: Annotated[float | None, Metavar("SECONDS")] = Field(
        default=None, gt=0, description="Seconds to work on each graph's proof after the search."
    )
    restarts: int | None = Field(
        default=None, ge=1, lt=2**62, description="Restarts per graph. The result repeats exactly."
    )

    @field_validator("target_cut", "target_energy")
    @classmethod
    def _check_one_target(cls, target: float | None, others: ValidationInfo) -> float | None:
        if target is not None and _has_target(others.data):
            raise ValueError("there is another target already, so drop one")
        return target

    @field_validator("restarts")
    @classmethod
    def _check_restarts(cls, restarts: int | None, others: ValidationInfo) -> int | None:
        endless = not others.data.get("time_limit") and not _has_target(others.data)
        if endless and (restarts or 0) > _MOST_RESTARTS:
            raise ValueError(f"more than {_MOST_RESTARTS:,} need a time limit or a target")
        return restarts

    @property
    def timed(self) -> bool:
        return bool(self.time_limit or self.prove)

    @property
    def targeted(self) -> bool:
        return _has_target(vars(self))

    @property
    def traced(self) -> bool:
        return bool(self.time_limit or self.restarts)

    @property
    def unproved(self) -> Self:
        return self.model_copy(update={"prove": None})


class SolverSettings(Budget):
    """A budget, and the method that spends it."""

    max_camps: Annotated[int | Literal["any"], Metavar("K|any")] = Field(
        default=2, description="The most camps in a graph. any: as many as lower the frustration."
    )
    solver: Annotated[str, Metavar("auto|gradient")] = Field(
        default="auto", description="auto: the full search. gradient: gradient descent alone."
    )
    steps: int = Field(default=10, ge=1, lt=2**62, description="Steps of gradient descent.")
    step_size: float = Field(default=0.001, gt=0, description="RMSProp's step size.")
    decay: float = Field(default=0.9, ge=0, lt=1, description="RMSProp's decay.")

    @property
    def labels(self) -> "CampLabels":
        from signsplit.model.camps import CampLabels  # `--help` does without NumPy.

        return CampLabels(None if self.max_camps == "any" else self.max_camps)

    @field_validator("max_camps", mode="before")
    @classmethod
    def _check_max_camps(cls, most: object) -> object:
        if most != "any" and not (str(most).isdecimal() and 2 <= int(str(most)) < 2**31):
            raise ValueError("it should be 'any', or a whole number from 2 up")
        return most if most == "any" else int(str(most))

    @model_validator(mode="after")
    def _check_two_camp_options(self) -> Self:
        changed = self.model_dump(include={"steps", "step_size", "decay"}, exclude_defaults=True)
        if self.max_camps != 2 and (changed or self.solver == "gradient"):
            raise ValueError("gradient descent finds two camps; drop its options or --max-camps")
        return self

    @field_validator("solver")
    @classmethod
    def _check_solver(cls, solver: str, others: ValidationInfo) -> str:
        if solver not in ("auto", "gradient") and ":" not in solver:
            raise ValueError("it should be 'auto', 'gradient' or a method's 'module:Class'")
        if solver == "gradient" and others.data.get("prove"):
            raise ValueError("the gradient solver proves nothing, so drop it or --prove")
        return solver

    @field_validator("steps")
    @classmethod
    def _check_steps(cls, steps: int, others: ValidationInfo) -> int:
        if steps > _MOST_STEPS and not others.data.get("time_limit"):
            raise ValueError(f"more than {_MOST_STEPS:,} need a time limit")
        return steps
