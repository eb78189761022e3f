"""Which files a path, folder or glob stands for."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote

from raybulk.errors import InputError, did_you_mean
from raybulk.sources.streams import read_errors
from raybulk.storage import Entry, absolute, join, storage_for
from raybulk.threads import in_threads

Partition = tuple[tuple[str, str | None], ...]

_WILDCARD = re.compile(r"[*?\[]")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def list_files(paths: Sequence[str]) -> list[Entry]:
    """In the order of `paths`, and by name within each. A file that two of them cover is listed once."""
    found = in_threads(_expand, [absolute(path) for path in paths])
    return list({file.url: file for files in found for file in files}.values())


def partition_of(url: str) -> Partition:
    """The fields that Hive's `name=value` folders above a file give. The nearest folder wins."""
    folders = (folder.partition("=") for folder in url.split("/")[:-1])
    values = {unquote(name): value for name, equals, value in folders if name and equals}
    return tuple((name, None if value == _HIVE_NULL else unquote(value)) for name, value in values.items())


def _expand(url: str) -> list[Entry]:
    exact = _stat(url)
    matches = [exact] if exact else [entry for pattern in _alternatives(url) for entry in _glob(pattern)]
    if not matches:
        raise InputError(_not_found(url))
    files = []
    while matches:
        files += [entry for entry in matches if not entry.is_dir]
        matches = _children([entry for entry in matches if entry.is_dir])
    return sorted(files, key=lambda file: file.url.split("/"))


def _not_found(url: str) -> str:
    if _WILDCARD.search(url) or "{" in url:
        return f"{url}: no file matches"
    folder, _, name = url.rpartition("/")
    try:
        siblings = [entry.name for entry in storage_for(url).list(folder)]
    except OSError:
        siblings = []
    return f"{url}: no such file or folder{did_you_mean(name, siblings)}"


def _alternatives(pattern: str) -> Iterator[str]:
    """Expands Hadoop's `{a,b}`."""
    braces = re.search(r"\{([^{}]*)\}", pattern)
    if not braces:
        yield pattern
        return
    for choice in braces[1].split(","):
        yield from _alternatives(pattern[: braces.start()] + choice + pattern[braces.end() :])


def _glob(pattern: str) -> list[Entry]:
    wildcard = _WILDCARD.search(pattern)
    cut = pattern.rfind("/", 0, wildcard.start()) + 1 if wildcard else len(pattern)
    root = _stat(pattern[:cut])
    matches = [root] if root else []
    for part in filter(None, pattern[cut:].split("/")):
        folders = [entry for entry in matches if entry.is_dir]
        if part == "**":
            matches = []
            while folders:
                matches += folders
                folders = [entry for entry in _children(folders) if entry.is_dir]
        elif _WILDCARD.search(part):
            matches = [entry for entry in _children(folders) if fnmatchcase(entry.name, part)]
        else:
            matches = list(filter(None, in_threads(_stat, [join(folder.url, part) for folder in folders])))
    return matches


def _stat(url: str) -> Entry | None:
    with read_errors(url):
        return storage_for(url).stat(url)


def _children(folders: Sequence[Entry]) -> list[Entry]:
    def visible(folder: Entry) -> list[Entry]:
        with read_errors(folder.url):
            return [entry for entry in storage_for(folder.url).list(folder.url) if not _is_hidden(entry)]

    return [entry for entries in in_threads(visible, folders) for entry in entries]


def _is_hidden(entry: Entry) -> bool:
    if entry.name.startswith("_"):
        return not (entry.is_dir and "=" in entry.name)
    return entry.name.startswith(".") or entry.name.endswith((".crc", "._COPYING_", "_$folder$"))
