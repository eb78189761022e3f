"""What all settings models share."""

import os
from typing import Any

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """A field's description is its flag's help and its line in the settings reference."""

    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True, defer_build=True)


def as_list(value: Any) -> Any:
    """A setting that takes several values also takes one by itself."""
    return [value] if isinstance(value, str | bytes | os.PathLike | dict | Settings) else value
