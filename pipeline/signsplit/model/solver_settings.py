"""What a user may ask of the solvers."""

from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from signsplit.model.settings import Metavar, Settings


class SolverSettings(Settings):
    """How each graph is solved. With nothing set, the effort follows from the graph."""

    solver: Literal["auto", "gradient"] = Field(
        default="auto", description="auto: the full search. gradient: gradient descent alone."
    )
    restarts: int | None = Field(
        default=None, ge=1, description="Restarts per graph. The result repeats exactly."
    )
    seed: int = Field(default=0, ge=0, lt=2**63, description="Seed of every random stream.")
    time_limit: Annotated[float | None, Metavar("SECONDS")] = Field(
        default=None, gt=0, description="Seconds to search each graph, unless it is proved optimal."
    )
    target: float | None = Field(
        default=None, ge=0, description="Stop searching a graph at this frustration or less."
    )
    prove: Annotated[float | None, Metavar("SECONDS")] = Field(
        default=None, gt=0, description="Seconds to work on each graph's proof after the search."
    )
    steps: int = Field(default=10, ge=1, description="Steps of gradient descent.")
    step_size: float = Field(default=0.001, gt=0, description="RMSProp's step size.")
    decay: float = Field(default=0.9, ge=0, lt=1, description="RMSProp's decay.")

    @field_validator("prove")
    @classmethod
    def _check_prove(cls, prove: float | None, others: ValidationInfo) -> float | None:
        if prove and others.data.get("solver") == "gradient":
            raise ValueError("the gradient solver proves nothing, so drop one")
        return prove
