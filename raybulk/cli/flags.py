"""Makes a command's flags from the settings model."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Iterator
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from raybulk.job.job import Job

Command = TypeVar("Command", bound=Callable[..., None])


def with_flags(names: Collection[str]) -> Callable[[Command], Command]:
    """Puts a flag for each of these settings in the place of the command's `**flags`."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command, eval_str=True)
        *own, _ = signature.parameters.values()
        flags = [_flag(name, field) for name, field in Job.model_fields.items() if name in names]
        command.__signature__ = signature.replace(parameters=[*own, *flags])  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *flags)}
        return command

    return decorate


def as_settings(flags: dict[str, Any]) -> dict[str, Any]:
    """A flag that could have been repeated, and was not, is plain text."""
    given = {name: value for name, value in flags.items() if value not in (None, [])}
    return {
        name: value[0] if isinstance(value, list) and len(value) == 1 else value
        for name, value in given.items()
    }


def _flag(name: str, field: FieldInfo) -> inspect.Parameter:
    spelled, kinds = name.replace("_", "-"), set(_kinds(field.annotation)) - {type(None)}
    kind: Any
    if kinds == {bool}:
        kind, option = (
            bool,
            typer.Option(f"--{spelled}/--no-{spelled}", help=field.description, show_default=False),
        )
    else:
        kind = list[str] if kinds & {tuple, dict, list} else str
        option = typer.Option(f"--{spelled}", help=field.description, metavar="VALUE", show_default=False)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )


def _kinds(annotation: Any) -> Iterator[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _kinds(get_args(annotation)[0])
    elif origin in (Union, UnionType):
        for member in get_args(annotation):
            yield from _kinds(member)
    else:
        yield origin or annotation
