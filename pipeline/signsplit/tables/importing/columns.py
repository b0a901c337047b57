"""Finds the edges among a file's columns of text."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions
from signsplit.tables.columns import ALIASES
from signsplit.tables.importing.numbers import looks_numeric, parse_weights


def role_of(name: str) -> str | None:
    """The role that a column's name suggests: "From Node Id" as much as "from"."""
    plain = re.sub(r"[\W_]", "", name.lower())
    for form in (plain, re.sub(r"^edge|(node)?(id|name)?s?$", "", plain)):
        for role, aliases in ALIASES.items():
            if form in (alias.replace("_", "") for alias in aliases):
                return role
    return None


def names_roles(cells: list[str]) -> bool:
    """Whether a row is plainly the header of an edge list."""
    roles = set(map(role_of, cells))
    return (len(roles - {None}) > 1 and "weight" in roles) or {"source", "target"} <= roles


@dataclass(frozen=True)
class Columns:
    """Columns of trimmed text. Names are empty in a file without a header."""

    names: list[str]
    cells: list[pa.Array]
    where: Callable[[int], str]
    options: ImportOptions
    dots_may_group: bool = False

    def title(self, place: int) -> str:
        return repr(self.names[place]) if self.names[place] else f"column {place + 1}"

    def missing(self, role: str) -> InputError:
        found = ", ".join(map(self.title, range(min(len(self.names), 12))))
        return InputError(
            f"it is not clear which column is the {role} (found: {found or 'none'}); "
            f"pass --{role}-column with its name or position."
        )

    def chosen(self, role: str) -> int | None:
        """The column that the user picked for a role."""
        choice: str | None = getattr(self.options, f"{role}_column")
        if choice is None:
            return None
        for names, wanted in ((self.names, choice), (map(str.lower, self.names), choice.lower())):
            places = [place for place, name in enumerate(names) if name == wanted]
            if len(places) == 1:
                return places[0]
        if choice.isdecimal() and 1 <= int(choice) <= len(self.names):
            return int(choice) - 1
        raise InputError(f"no one column is {choice!r}, so {self.missing(role)}")

    def by_name(self, roles: list[str]) -> dict[str, int]:
        """The columns of those roles that the user or the names settle."""
        places = {role: place for role in roles if (place := self.chosen(role)) is not None}
        if len(set(places.values())) < len(places):
            raise InputError("one column was given two roles; check the --...-column options.")
        for role in [role for role in roles if role not in places and role != "sign"]:
            candidates = [
                place
                for place, name in enumerate(self.names)
                if role_of(name) == role and place not in places.values()
            ]
            for rival in candidates[1:]:
                if role != "weight" or not self._same_numbers(candidates[0], rival):
                    raise InputError(
                        f"both {self.title(candidates[0])} and {self.title(rival)} could be the "
                        f"{role}; choose with --{role}-column"
                        + (", or join them with --sign-column." if role == "weight" else ".")
                    )
            if candidates:
                places[role] = candidates[0]
        return places

    def weights(self, places: dict[str, int]) -> NDArray[np.float64]:
        weights = self._numbers(places["weight"])
        if "sign" in places:
            return np.abs(weights) * np.sign(self._numbers(places["sign"]))
        return weights

    def ids(self, place: int) -> pa.Array:
        for pattern, problem in (
            ("^$", f"{self.title(place)} is empty; fill it in or remove the row."),
            ("\n", f"{self.title(place)} runs over several lines; look for an open quote."),
            (
                r"^\d[.,]\d{1,5}E\+[1-3]\d$",
                "a spreadsheet has rounded this id; save the ids as text.",
            ),
        ):
            faulty = pc.match_substring_regex(self.cells[place], pattern)
            if faulty.true_count:
                raise InputError(f"{self.where(pc.index(faulty, True).as_py())}: {problem}")
        return self.cells[place]

    def is_signed(self, place: int) -> bool:
        """Whether a column holds numbers, some of them negative."""
        cells = self.cells[place]
        if not all(looks_numeric(cell) for cell in cells[:3].to_pylist() if cell):
            return False
        return bool(pc.match_substring_regex(cells, r"(?i)^([(\x{2212}\p{Pd}]|neg)|-$").true_count)

    def _numbers(self, place: int) -> NDArray[np.float64]:
        return parse_weights(
            self.cells[place], self.options.decimal, self.where, dots_may_group=self.dots_may_group
        )

    def _same_numbers(self, first: int, second: int) -> bool:
        try:
            return np.array_equal(self._numbers(first), self._numbers(second))
        except InputError:
            return False
