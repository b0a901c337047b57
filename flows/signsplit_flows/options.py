"""Command-line options made from the settings models, where each one's meaning is written."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from signsplit.model.settings import Flag, Metavar, flag

_Command = TypeVar("_Command", bound=Callable[..., Any])


class _SingleOptions(click.Command):
    """Refuses a repeated option, of which Click would keep the last in silence."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            kin = [other for other in self.params if other.name == option.name]
            if sum(map(given.count, kin)) > 1 and not option.multiple:
                names = " or ".join(n for each in kin for n in each.opts + each.secondary_opts)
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
    if flags := [note for note in reversed(field.metadata) if isinstance(note, Flag)]:
        return [
            click.option(
                flag(f.choice), name, flag_value=f.choice, default=field.default, help=f.meaning
            )
            for f in flags
        ]
    metavar = next((note.word for note in field.metadata if isinstance(note, Metavar)), None)
    kind = field.annotation
    if get_origin(kind) in (Union, UnionType):
        *others, kind = (member for member in get_args(kind) if member is not NoneType)
        kind = str if others and get_origin(kind) is Literal else kind
    if kind is bool:
        negation = f"/--no-{flag(name)[2:]}" if field.default is None else ""
        names = flag(name) + negation
        return [click.option(names, is_flag=True, default=field.default, help=field.description)]
    if get_origin(kind) is tuple:
        return [click.option(flag(name), multiple=True, metavar=metavar, help=field.description)]
    default = {"required": True} if field.is_required() else {"default": field.default}
    option = click.option(
        flag(name),
        type=_parser(kind),
        metavar=metavar,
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
