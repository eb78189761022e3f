"""Settings that say how a row becomes a key and cells."""

from __future__ import annotations

import re
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from raybulk.job.base import Settings, as_list

Encoding = Literal[
    "text", "binary", "hex", "base64", "escaped", "json", "iso",
    "long", "int", "short", "byte", "float", "double", "boolean", "decimal",
    "ordered_long", "ordered_int", "ordered_float", "ordered_double",
    "epoch_days", "epoch_seconds", "epoch_millis", "epoch_micros", "epoch_nanos",
]  # fmt: skip
Unit = Literal["s", "ms", "us", "ns"]
Operation = Literal[
    "put", "replace_row", "replace_family", "delete_row", "delete_family", "delete_column", "delete_version",
    "delete_partition",
]  # fmt: skip
Keep = Literal["error", "first", "last", "greatest", "least", "sum", "min", "max"]
Constant = bool | int | float | str

_MILLIS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}


def _as_field(value: Any) -> Any:
    return {"field": value} if isinstance(value, str) else value


def _field_named(value: Any) -> str | None:
    """The NAME of `field:NAME`, which is how a flag says `{ field = "NAME" }`."""
    return value.removeprefix("field:") if isinstance(value, str) and value.startswith("field:") else None


def _need_one(model: Settings, *names: str) -> None:
    if sum(getattr(model, name) is not None for name in names) != 1:
        raise ValueError(f"give exactly one of {', '.join(names)}")


def duration_millis(duration: int | str) -> int:
    """Of a number of seconds, or of text such as `90m`."""
    found = re.fullmatch(r"([0-9]{1,19}) ?(ms|s|m|h|d)?", str(duration))
    millis = int(found[1]) * _MILLIS[found[2] or "s"] if found else 0
    if not 0 < millis < 2**63:
        raise ValueError(f"{duration!r} is not a duration such as 500ms, 30s, 90m, 12h or 7d")
    return millis


def _as_duration(value: Any) -> Any:
    if isinstance(value, timedelta):
        value = f"{value // timedelta(milliseconds=1)}ms"
    if value is not None:
        duration_millis(value)
    return value


Duration = Annotated[int | str | None, BeforeValidator(_as_duration)]


class Encoded(Settings):
    """How one field's values are read and written."""

    encoding: Encoding | None = Field(None, alias="as", description="The bytes to write. Default: by type.")
    format: str | None = Field(None, description="How text spells a time, such as %d/%m/%Y.")
    unit: Unit | None = Field(None, description="What a bare number counts, where a time is wanted.")


class KeyPart(Encoded):
    """One piece of a row key or of a computed qualifier."""

    field: str | None = Field(None, description="The field to take.")
    literal: Constant | None = Field(None, description="A constant, such as a separator.")
    salt: Literal["md5", "murmur3", "crc32", "java_hash"] | None = Field(None, description="A hash.")

    width: int | None = Field(None, ge=1, le=32767, description="Pad to this many bytes.")
    pad: str | None = Field(None, pattern=r"^[\x00-\x7f]$", description="The padding. Default: 0.")
    align: Literal["left", "right"] | None = Field(None, description="Where the value goes. Default: right.")
    reverse: bool = Field(False, description="Write the characters (or bytes) last to first.")
    descending: bool = Field(False, description="Make greater numbers and later times sort first.")

    of: Parts = Field((), description="What a salt hashes. Default: the key's fields.")
    buckets: int | None = Field(None, ge=1, lt=2**31, description="Write the hash modulo this number.")
    modulo: Literal["abs", "mask", "floor"] | None = Field(
        None, description="For a negative hash: Math.abs(h % n) (default), (h & MAX_VALUE) % n or floorMod."
    )
    digits: int | None = Field(None, ge=1, le=32, description="Write a salt or number as this many digits.")
    bytes: int | None = Field(None, ge=1, le=16, description="Write the salt as this many bytes.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        _need_one(self, "field", "literal", "salt")
        for_values = ("encoding", "format", "unit", "width", "pad", "align", "reverse", "descending")
        for name in for_values if self.salt else ("of", "buckets", "modulo", "bytes"):
            if getattr(self, name):
                shown = "as" if name == "encoding" else name
                raise ValueError(f"{shown} {'does not apply' if self.salt else 'applies only'} to a salt")
        if (self.pad or self.align) and not self.width:
            raise ValueError("pad and align need a width")
        if self.digits and self.width:
            raise ValueError("give digits or width, not both")
        if self.salt:
            self._check_salt()
        return self

    def _check_salt(self) -> None:
        if self.digits and self.bytes:
            raise ValueError("give digits or bytes, not both")
        if any(part.salt for part in self.of):
            raise ValueError("a salt cannot hash another salt")
        if self.buckets:
            room = 10**self.digits if self.digits else 256 ** (self.bytes or 4)
            if self.buckets > room:
                raise ValueError(f"{self.buckets} buckets need more {'digits' if self.digits else 'bytes'}")
            return
        if self.modulo:
            raise ValueError("modulo needs buckets")
        size = 16 if self.salt == "md5" else 4
        if (self.digits or 0) > 2 * size or (self.bytes or 0) > size:
            raise ValueError(f"{self.salt} gives only {size} bytes, or {2 * size} hex digits")


Parts = Annotated[tuple[Annotated[KeyPart, BeforeValidator(_as_field)], ...], BeforeValidator(as_list)]


class Column(Encoded):
    """Where the cells of one entry of `columns` come from."""

    field: str | None = Field(None, description="The field to store. Default: the one named as the column.")
    value: Constant | None = Field(None, description="A constant to store in every row.")
    map: str | None = Field(None, description="A map or struct field: each entry becomes a cell.")
    qualifier: Parts = Field((), description="The field, or key parts, that give the qualifier.")
    ttl: Duration = Field(None, description="How long this column's cells live.")
    keep: Literal["error", "first", "last", "sum", "min", "max"] | None = Field(
        None, description="This column's own rule for duplicates."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.qualifier or any(source is not None for source in (self.field, self.value, self.map)):
            _need_one(self, "field", "value", "map")
        if self.map is not None and self.qualifier:
            raise ValueError("a map's keys are its qualifiers: leave out qualifier")
        return self


class Timestamp(Settings):
    field: str | None = Field(None, description="The field that holds each row's time.")
    value: int | str | None = Field(None, description="One time for all: a number, or ISO 8601 text.")
    unit: Unit | None = Field(None, description="What a bare number counts. Default: ms.")
    format: str | None = Field(None, description="How text spells a time, such as %d/%m/%Y.")

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, given: Any) -> Any:
        if name := _field_named(given):
            return {"field": name}
        return {"value": given} if isinstance(given, int | str | date) else given

    @field_validator("value", mode="before")
    @classmethod
    def _time_as_text(cls, value: Any) -> Any:
        return value.isoformat() if isinstance(value, date | datetime) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        _need_one(self, "field", "value")
        return self


class Ttl(Settings):
    field: str | None = Field(None, description="The field that holds each row's time to live.")
    value: Duration = Field(None, description="One duration for all: seconds, or text such as 7d.")
    unit: Unit | None = Field(None, description="What the field's numbers count. Default: s.")

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, given: Any) -> Any:
        if name := _field_named(given):
            return {"field": name}
        return {"value": given} if isinstance(given, int | str | timedelta) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        _need_one(self, "field", "value")
        if self.unit and self.field is None:
            raise ValueError("unit applies to a field; write a fixed duration with its unit, such as 500ms")
        return self


class Operations(Settings):
    field: str | None = Field(None, description="The field that holds each row's operation.")
    value: Operation | None = Field(None, description="One operation for all rows.")
    codes: dict[str, Operation] = Field({}, description="What the field's values mean, such as D.")

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, given: Any) -> Any:
        if name := _field_named(given):
            return {"field": name}
        return {"value": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        _need_one(self, "field", "value")
        if self.codes and self.field is None:
            raise ValueError("codes need a field")
        return self


class Duplicates(Encoded):
    keep: Keep = Field("error", description="Which of several values of one cell to write.")
    by: str | None = Field(None, description="The field that orders rows.")

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        keep, _, by = given.partition(":")
        return {"keep": keep, "by": by or None}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.keep in ("greatest", "least") and self.by is None:
            raise ValueError(f"{self.keep} needs a field to order by, such as {self.keep}:revision")
        if self.by is not None and self.keep not in ("first", "last", "greatest", "least"):
            raise ValueError("by applies to first, last, greatest and least")
        return self


def _as_pairs(value: Any) -> Any:
    """Flags give a table as NAME=VALUE items."""
    if not isinstance(value, str | list | tuple):
        return value
    pairs = [str(item).partition("=") for item in as_list(value)]
    table = {name: given if equals else {} for name, equals, given in pairs}
    if len(table) < len(pairs):
        raise ValueError("a name is given twice")
    return table


def _as_tables(value: Any) -> Any:
    pairs = _as_pairs(value)
    return {name: table or name for name, table in pairs.items()} if isinstance(pairs, dict) else pairs


class Cells(Settings):
    key: Parts = Field((), description="The field that is the row key, or the parts that make it up.")
    key_separator: str = Field("", description="Text to put between the parts of the key.")
    family: str | None = Field(None, description="The family for every field that is not otherwise named.")
    columns: Annotated[
        dict[str, Annotated[Column, BeforeValidator(_as_field)]], BeforeValidator(_as_pairs)
    ] = Field({}, description="Columns and their fields, as FAMILY:QUALIFIER=FIELD.")
    exclude: Annotated[tuple[str, ...], BeforeValidator(as_list)] = Field(
        (), description="Fields to leave out."
    )
    store_as: Encoding | None = Field(
        None, description="The encoding of every column that states none. Default: by the field's type."
    )
    timestamp: Timestamp | None = Field(
        None,
        description="The cells' time: ISO 8601, epoch milliseconds (microseconds for Cassandra) or "
        "field:NAME. Default: the run's start.",
    )
    ttl: Ttl | None = Field(None, description="How long the cells live: 7d, 12h, seconds or field:NAME.")
    operation: Operations | None = Field(
        None,
        description="put (default), replace_row, replace_family, delete_row, delete_family, delete_column, "
        "delete_version, delete_partition (Cassandra) or field:NAME.",
    )
    nulls: Literal["skip", "delete", "empty"] = Field(
        "skip",
        description="What a null writes: no cell, a marker that deletes the column, or an empty value.",
    )
    duplicates: Duplicates = Field(
        default_factory=lambda: Duplicates.model_validate({}),
        description="When a cell gets different values: error (default), first, last, greatest:FIELD, "
        "least:FIELD, sum, min or max.",
    )
    date_format: str | None = Field(
        None, description="How text spells dates and times, such as %d/%m/%Y. Default: ISO 8601."
    )
    timezone: str = Field("UTC", description="The zone of times that name none, such as Europe/Oslo.")
    decimal_mark: Literal[".", ","] | None = Field(
        None, description="The decimal mark of numbers in text. Once stated, the other one may group digits."
    )
    max_cell_size: int = Field(
        10 * 2**20, ge=1, le=2**28, description="The largest cell in bytes, as hbase.client.keyvalue.maxsize."
    )
    table_field: str | None = Field(None, description="The field whose value picks one of several tables.")
    tables: Annotated[dict[str, str], BeforeValidator(_as_tables)] = Field(
        {},
        description="The table for each value of table_field, as VALUE=TABLE, or TABLE if they are the same.",
    )
    cell_records: bool = Field(
        False,
        description="Each input record is one cell, with the fields row, family, qualifier and value, and "
        "optionally timestamp, type and tags.",
    )
    rename_families: Annotated[dict[str, str], BeforeValidator(_as_pairs)] = Field(
        {}, description="With cell_records, families to write under another name, as OLD=NEW."
    )
