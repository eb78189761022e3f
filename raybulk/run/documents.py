"""Versioned JSON files that appear whole or not at all."""

import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from raybulk.errors import StorageError
from raybulk.storage import is_local, join, storage_for

FORMAT = 1


@contextmanager
def storage_errors(doing: str) -> Iterator[None]:
    """Turns a file system's failure into one line: "cannot {doing}: {cause}"."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot {doing}: {error.strerror or error}") from error


def read_document(url: str) -> dict[str, Any] | None:
    with storage_errors(f"read {url}"):
        try:
            with storage_for(url).open(url) as file:
                data = file.read()
        except (FileNotFoundError, NotADirectoryError):
            return None
    try:
        document: dict[str, Any] = json.loads(data)
        version = int(document.pop("format"))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise StorageError(f"{url} is damaged, or was not written by raybulk") from None
    if version > FORMAT:
        raise StorageError(f"{url} has format {version}, and this raybulk reads {FORMAT}; upgrade raybulk")
    return document


def write_document(folder: str, path: str, document: Mapping[str, Any]) -> None:
    """The draft lies at the top of `folder`, so that a listing of a subfolder shows finished files only."""
    if "format" in document:
        raise ValueError("the key 'format' is kept for the document's version")
    storage, url = storage_for(folder), join(folder, path)
    draft = join(folder, f".draft-{secrets.token_hex(8)}")
    data = json.dumps({"format": FORMAT, **document}, indent=1).encode() + b"\n"
    with storage_errors(f"write {url}"):
        with storage.create(draft) as file:
            file.write(data)
            if is_local(folder):
                file.flush()
                os.fsync(file.fileno())
        storage.rename(draft, url)
