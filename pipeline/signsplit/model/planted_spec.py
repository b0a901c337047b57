"""What a user may ask of the graph generator."""

from pydantic import Field

from signsplit.model.settings import Settings


class PlantedSpec(Settings):
    """Random directed graphs whose signs follow two hidden camps."""

    graphs: int = Field(default=1, ge=1, description="Graphs to write.")
    nodes: int = Field(default=1000, ge=2, lt=2**31, description="Nodes of each graph.")
    degree: float = Field(default=5.0, gt=0, description="Mean directed degree: edges per node.")
    camp_share: float = Field(default=0.5, ge=0, le=1, description="Share of nodes in camp +1.")
    noise: float = Field(
        default=0.0, ge=0, le=1, description="Chance that an edge gets the wrong sign."
    )
    seed: int = Field(default=0, ge=0, description="Seed of the random stream.")
