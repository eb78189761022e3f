"""Lists and checks a folder of HFiles, whichever tool wrote it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from raybulk.errors import InputError
from raybulk.hbase import hfile
from raybulk.hbase.load.cutting import data_file
from raybulk.run.documents import storage_errors
from raybulk.run.manifest import BUILD_MANIFEST, Manifest, read_build
from raybulk.storage import Entry, absolute, storage_for
from raybulk.target import DataFile
from raybulk.threads import in_threads

_PART = re.compile(r"(part|task|attempt)[-_].*|\d+|[0-9a-f]{32}")  # a reducer's folder, or a region's


@dataclass(frozen=True)
class Survey:
    folder: str
    files: list[DataFile]  # `rows` and `digest` are 0 where neither a manifest nor a full check gave them
    metadata: Mapping[str, hfile.Metadata]  # by path
    empty_files: int
    built: Manifest | None  # if `raybulk build` wrote the folder

    @property
    def time_range(self) -> tuple[int, int] | None:
        ranges = [found.time_range for found in self.metadata.values() if found.time_range]
        if not ranges or len(ranges) < len(self.metadata):
            return None
        return min(low for low, _ in ranges), max(high for _, high in ranges)

    def earliest(self, key: bytes, family: str | None = None) -> int | None:
        """The least of a time that files keep in their info block."""
        infos = (self.metadata[file.path].info for file in self.files if family in (None, file.family))
        return min((int.from_bytes(info[key], signed=True) for info in infos if key in info), default=None)


def survey(folder: str, depth: str | None = None, built: Manifest | None = None) -> Survey:
    """`depth` is as the setting file_check. No file that may hold cells is passed over in silence."""
    folder = absolute(folder)
    built = built or read_build(folder)
    if built and "tables" in built.layout:
        names = ", ".join(built.layout["tables"])
        raise InputError(f"{folder} holds several tables ({names}); give tables, or name one table's folder")
    with storage_errors(f"read {folder}"):
        entries = _list_files(folder, is_built=built is not None)
    listed = {file.path: file for file in built.files} if built else {}
    if built and (odd := sorted(listed.keys() ^ entries.keys())):
        state = "is missing; was it loaded with --move?" if odd[0] in listed else "is not part of that build"
        raise InputError(f"{folder} was written by raybulk build, but {odd[0]} {state}")
    depth = depth or ("checksums" if built else "full")
    found = in_threads(lambda path: _examine(path, entries[path], listed.get(path), depth), entries)
    files = [file for file, _ in found if file.cells]
    metadata = {file.path: metadata for file, metadata in found if file.cells}
    return Survey(folder, files, metadata, len(found) - len(files), built)


def _list_files(folder: str, is_built: bool) -> dict[str, Entry]:
    storage = storage_for(folder)
    top = storage.stat(folder)
    if top is None or not top.is_dir:
        raise InputError(f"{folder} is not a folder")
    files = {}

    def walk(url: str, names: tuple[str, ...]) -> None:
        for entry in storage.list(url):
            path = (*names, entry.name)
            if entry.name.startswith(("_temporary", "_raybulk")) and not is_built:
                raise InputError(f"the job that writes {folder} has not finished: {entry.url} is there")
            if entry.name in (".tmp", "recovered.edits") and entry.is_dir:
                if any(not left.name.endswith((".seqid", ".crc")) for left in storage.list(entry.url)):
                    raise InputError(f"{entry.url} may hold cells that no other file has; move or remove it")
            # A family's name may start with an underscore, but not with a dot.
            elif (
                entry.name.startswith(".")
                or entry.name == "_logs"
                or (entry.name[0] == "_" and not entry.is_dir)
            ):
                continue
            elif entry.is_dir and len(path) <= 2:
                walk(entry.url, path)
            elif entry.is_dir or not names:
                raise InputError(f"{entry.url} is out of place: files go in FAMILY/ or PART/FAMILY/")
            else:
                files["/".join(path)] = entry

    walk(folder, ())
    parts = {path.split("/")[0] for path in files if path.count("/") == 2}
    if len(parts) > 1 and not all(map(_PART.fullmatch, parts)):
        raise InputError(f"{folder} seems to hold several tables ({', '.join(sorted(parts)[:3])}); name one")
    return files


def _examine(path: str, entry: Entry, listed: DataFile | None, depth: str) -> tuple[DataFile, hfile.Metadata]:
    family, found = path.split("/")[-2], hfile.metadata(entry.url)
    if found.cells and found.family != family.encode():
        raise InputError(
            f"{entry.url} holds cells of the family {hfile.printable(found.family)!r}, but its folder is "
            f"named {family!r}; renaming a folder does not rename its cells"
        )
    file = DataFile(path, family, found.first_row, found.last_row, 0, found.cells, found.size, 0)
    if depth == "full":
        file = data_file(path, family, hfile.check(entry.url))
    elif depth == "checksums":
        hfile.check_checksums(entry.url)
    if listed:
        file = file if file.rows else replace(file, rows=listed.rows, digest=listed.digest)
        if file != replace(listed, modified_ns=0):
            raise InputError(f"{entry.url} no longer holds the cells that {BUILD_MANIFEST} lists for it")
    return replace(file, modified_ns=entry.modified_ns), found
