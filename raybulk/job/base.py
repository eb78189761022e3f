"""What all settings models share."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """A field's description is its flag's help and its line in the settings reference."""

    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True, defer_build=True)
