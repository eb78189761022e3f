"""The one settings model behind flags, job files and Python arguments."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from pydantic import BaseModel, ValidationError

from raybulk.errors import UsageError, did_you_mean
from raybulk.job.cassandra import Cassandra
from raybulk.job.cells import Cells
from raybulk.job.hbase import HBase
from raybulk.job.reading import Reading
from raybulk.job.running import Running
from raybulk.job.scanning import Scanning

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

_MAX_JOB_FILE = 2**24


class Job(Cassandra, HBase, Scanning, Reading, Cells, Running):
    def stated(self) -> dict[str, Any]:
        """The settings that were given, as JSON that `make_job` takes."""
        stated = self.model_dump(mode="json", by_alias=True, exclude_unset=True)
        return {name: value for name, value in stated.items() if value is not None}


def make_job(config: str | os.PathLike[str] | None = None, /, **settings: Any) -> Job:
    """A setting replaces the job file's of the same name; one that is None is not given."""
    given = {name: value for name, value in settings.items() if value is not None}
    from_file = _read_job_file(Path(config)) if config is not None else {}
    try:
        return Job.model_validate({**from_file, **given})
    except ValidationError as error:
        first = error.errors()[0]
        in_file = first["loc"] and first["loc"][0] in from_file.keys() - given.keys()
        raise UsageError(f"{config}: " * bool(in_file) + _explain(first)) from None


def _read_job_file(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MAX_JOB_FILE + 1)
        if len(text) > _MAX_JOB_FILE:
            raise UsageError(f"{path}: a job file may have at most {_MAX_JOB_FILE:,} characters")
        settings = tomllib.loads(text)
    except OSError as error:
        raise UsageError(f"{path}: cannot read the job file: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: a job file must be saved as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from None
    by_name = {name.replace("-", "_"): value for name, value in settings.items()}
    if len(by_name) < len(settings):
        raise UsageError(f"{path}: a setting is given twice, with hyphens and with underscores")
    return by_name


def _explain(error: ErrorDetails) -> str:
    # Pydantic names the members of a union in the path too.
    path = [str(step) for step in error["loc"] if "[" not in str(step) and step not in _UNION_MEMBERS]
    name = ".".join(path)
    if error["type"] == "extra_forbidden":
        inside = (
            Job.model_fields[path[0]].annotation if len(path) > 1 and path[0] in Job.model_fields else None
        )
        known = [key for model in (list(nested_models(inside)) or [Job]) for key in setting_names(model)]
        return f"unknown setting {name!r}{did_you_mean(path[-1], known)}"
    cause = error["msg"].removeprefix("Value error, ").replace("Input should", "must", 1)
    if error["type"] == "string_pattern_mismatch" and name in ("map", "reduce"):
        cause = "must be module:function"
    if error["type"] == "literal_error":
        choices = [choice.strip("' ") for choice in error["ctx"]["expected"].replace(" or ", ",").split(",")]
        cause += f", not {error['input']!r}{did_you_mean(str(error['input']), choices)}"
    return f"{name}: {cause}" if name else cause


_UNION_MEMBERS = ("int", "str", "bool", "float", "callable", "constrained-str", "constrained-int")


def setting_names(model: type[BaseModel]) -> Mapping[str, Any]:
    return {field.alias or name: field for name, field in model.model_fields.items()}


def nested_models(annotation: Any, seen: set[type] | None = None) -> Iterator[type[BaseModel]]:
    """The models that a setting of this type is made of."""
    seen = set() if seen is None else seen
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        if annotation not in seen:
            seen.add(annotation)
            yield annotation
            for field in annotation.model_fields.values():
                yield from nested_models(field.annotation, seen)
        return
    for argument in get_args(annotation):
        yield from nested_models(argument, seen)
