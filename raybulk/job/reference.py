"""Prints docs/settings.md from the settings model: `python -m raybulk.job.reference`."""

from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from raybulk.job.job import Job, nested_models, setting_names

_INTRODUCTION = """# Settings

`make docs` generates this page from the settings model.

A setting has one name: `max_errors` in a job file and in Python is `--max-errors` as a flag. Flags and
Python arguments override the job file (`--config`, or `config=`). Relative paths start from the working
folder. A flag for a list or table is repeated, as in `--exclude a --exclude b`.
"""


def reference() -> str:
    Job.model_rebuild()
    lines = [_INTRODUCTION]
    seen: set[type] = set()
    for group in reversed(Job.__bases__):
        lines += _section(f"## {group.__name__}", group)
        for field in group.model_fields:  # type: ignore[attr-defined]
            for part in nested_models(Job.model_fields[field].annotation, seen):
                lines += _section(f"### Inside `{field}`: {part.__name__}", part)
    return "\n".join(lines)


def _section(title: str, model: type[BaseModel]) -> Iterator[str]:
    yield f"{title}\n\n| Setting | Meaning |\n|---|---|"
    for name, field in setting_names(model).items():
        meaning = field.description or ""
        if (choices := list(_choices(field.annotation))) and not all(choice in meaning for choice in choices):
            meaning += " One of " + ", ".join(f"`{choice}`" for choice in choices) + "."
        is_plain = isinstance(field.default, bool | int | float | str) and field.default not in ("", False)
        if is_plain and "default" not in meaning.lower():
            meaning += (
                f" Default: `{str(field.default).lower() if field.default is True else field.default}`."
            )
        yield f"| `{name}` | " + meaning.replace("|", r"\|") + " |"
    yield ""


def _choices(annotation: Any) -> Iterator[str]:
    for argument in get_args(annotation):
        if get_origin(annotation) is Literal:
            yield str(argument)
        else:
            yield from _choices(argument)


if __name__ == "__main__":
    print(reference(), end="")
