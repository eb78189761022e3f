"""Settings for reading input files."""

import codecs
import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from raybulk.job.base import Settings, as_list

FileFormat = Literal["tsv", "csv", "jsonl", "lines", "parquet", "orc", "sequencefile", "importtsv", "hfile"]

_ESCAPE = re.compile(r"\\(?:t|x[0-7][0-9a-fA-F]|u[0-9a-fA-F]{4}|[01][0-7]{2})")


class Reading(Settings):
    format: FileFormat | None = Field(
        None, description="The format of the files. By default, each file's first bytes or extension tell."
    )
    names: tuple[str, ...] = Field(
        (), description="The fields of text that has no header row, in order, separated by commas."
    )
    separator: str | None = Field(
        None,
        description=r"What separates the fields of text, such as ';', '||', '\t' or '\x01'. "
        "By default, the one of tab, comma, semicolon, pipe and Ctrl-A that the header row has.",
    )
    quoting: bool | None = Field(
        None, description="Whether fields of text may be wrapped in double quotes. On for CSV, off for TSV."
    )
    encoding: str = Field(
        "utf-8",
        description="The encoding of text files, such as cp1252 or utf-16. 'bytes' keeps fields as they are.",
    )
    null_markers: Annotated[tuple[str, ...], BeforeValidator(as_list)] = Field(
        (), description=r"Unquoted fields of TSV or CSV that stand for null, such as '\N'."
    )
    skip_lines: int = Field(0, ge=0, description="Lines to ignore at the top of each text file.")

    @field_validator("names", mode="before")
    @classmethod
    def _split_names(cls, names: Any) -> Any:
        if isinstance(names, list | tuple) and len(names) == 1:
            names = names[0]
        return [name.strip() for name in names.split(",")] if isinstance(names, str) else names

    @field_validator("separator")
    @classmethod
    def _unescape_separator(cls, separator: str | None) -> str | None:
        if separator is None:
            return None
        separator = _ESCAPE.sub(lambda escape: codecs.decode(escape[0], "unicode_escape"), separator)
        if not separator or re.search('["\r\n\ud800-\udfff]', separator):
            raise ValueError("must be text without a double quote or a line end")
        return "\t" if separator == "tab" else separator

    @field_validator("encoding")
    @classmethod
    def _name_encoding(cls, encoding: str) -> str:
        if encoding == "bytes":
            return encoding
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError(f"{encoding!r} is not a text encoding that Python knows") from None
        return codecs.lookup(encoding).name.removesuffix("-sig")
