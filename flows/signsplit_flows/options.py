"""Command-line options made from the settings models, where each one's meaning is written."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from signsplit_flows.cluster_settings import flag

_Command = TypeVar("_Command", bound=Callable[..., Any])

_METAVARS = {
    "out": "DIR",
    "time_limit": "SECONDS",
    "prove": "SECONDS",
    "worker_timeout": "SECONDS",
    "max_invalid": "FRACTION",
    "max_gone": "FRACTION",
    "pins": "TABLE",
    "worker_memory": "SIZE",
    "scheduler": "ADDRESS",
    "cluster": "CLASS",
    "cluster_options": "JSON",
}
# Each of this field's other choices is a flag of its own.
_GROUPING = "grouping"


class _SingleOptions(click.Command):
    """Refuses a repeated option, of which Click would keep the last in silence."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option in self.params:
            if given.count(option) > 1 and not option.multiple:
                names = " or ".join([*option.opts, *option.secondary_opts])
                raise click.UsageError(f"{names} is given more than once; keep one.")
        return super().parse_args(ctx, args)


class Commands(click.Group):
    command_class = _SingleOptions


def options_for(fields: Mapping[str, FieldInfo]) -> Callable[[_Command], _Command]:
    """Give a command one option for each field, and `inputs` as its arguments."""

    def decorate(command: _Command) -> _Command:
        for name, field in reversed(list(fields.items())):
            for option in _options(name, field):
                command = option(command)
        return command

    return decorate


def _options(name: str, field: FieldInfo) -> list[Callable[[_Command], _Command]]:
    if name == "inputs":
        return [click.argument(name, nargs=-1, required=True, metavar="INPUT...")]
    if name == _GROUPING:
        return _grouping_flags(field)
    kind = field.annotation
    if get_origin(kind) in (Union, UnionType):
        (kind,) = (member for member in get_args(kind) if member is not NoneType)
    if kind is bool:
        negation = f"/--no-{flag(name)[2:]}" if field.default is None else ""
        names = flag(name) + negation
        return [click.option(names, is_flag=True, default=field.default, help=field.description)]
    default = {"required": True} if field.is_required() else {"default": field.default}
    option = click.option(
        flag(name),
        type=_parser(kind),
        metavar=_METAVARS.get(name),
        show_default=True,
        help=field.description,
        **default,
    )
    return [option]


def _parser(kind: Any) -> Any:
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind))
    if get_origin(kind) is dict:
        return _json
    return kind if kind in (int, float) else str


def _json(text: str) -> Any:
    """Other users can see a command's arguments, so secrets come in a file."""
    try:
        return json.loads(Path(text[1:]).read_bytes() if text.startswith("@") else text)
    except (ValueError, OSError) as error:
        raise click.BadParameter(f"{error}.") from None


def _grouping_flags(field: FieldInfo) -> list[Callable[[_Command], _Command]]:
    """The field's description reads "choice: meaning. choice: meaning."."""
    meanings = dict(part.split(": ") for part in str(field.description).rstrip(".").split(". "))
    del meanings[field.default]

    def choose(context: click.Context, option: click.Parameter, given: bool) -> None:
        if given and context.params.setdefault(_GROUPING, option.opts[0][2:]) != option.opts[0][2:]:
            raise click.UsageError(f"give only one of --{' and --'.join(meanings)}.")

    return [
        click.option(
            f"--{choice}",
            is_flag=True,
            expose_value=False,
            callback=choose,
            help=f"{text.capitalize()}.",
        )
        for choice, text in reversed(meanings.items())
    ]
