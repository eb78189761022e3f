"""One HFile, or a folder such as a bulk load takes, read as a table that keeps every version."""

from __future__ import annotations

import re
from collections.abc import Callable

from raybulk import storage
from raybulk.errors import InputError
from raybulk.hbase import hfile
from raybulk.hbase.model import ALL_VERSIONS, Family
from raybulk.hbase.reading.scan import Part, Scan
from raybulk.hbase.reading.snapshot import snapshot_names
from raybulk.hbase.reading.stored import StoreFile, cut_into_parts, make_query
from raybulk.hbase.survey import survey
from raybulk.sources.listing import list_files
from raybulk.threads import in_threads

_REGION_FOLDER = re.compile(r"[0-9a-f]{32}|\.regioninfo|\.tabledesc")


class Folder:
    def __init__(self, url: str) -> None:
        self._url = url
        self._files = [StoreFile.of((file,), found) for file, found in hfiles_in(url).items() if found.cells]
        names = {file.family.decode(errors="replace") for file in self._files}
        self.families = [Family(name, {"VERSIONS": str(ALL_VERSIONS)}) for name in sorted(names)]

    def plan(self, scan: Scan, part_bytes: Callable[[int], int]) -> list[Part]:
        query, wanted = make_query(self._url, self.families, scan), scan.selection.columns
        files = [file for file in self._files if not wanted or file.family in wanted]
        size = part_bytes(sum(file.size for file in files))
        return cut_into_parts(scan.rows, files, query, size) if scan.rows else []


def hfiles_in(url: str) -> dict[str, hfile.Metadata]:
    """By URL. `url` is a file, a glob, a folder of files or a folder of families."""
    with hfile.naming(url):
        entry = storage.storage_for(url).stat(url)
        inside = storage.storage_for(url).list(url) if entry and entry.is_dir else []
    if any(child.is_dir for child in inside):
        if names := snapshot_names(url):
            raise InputError(f"{url} holds snapshots; add ?snapshot=NAME, one of {', '.join(names[:20])}")
        if any(
            _REGION_FOLDER.fullmatch(child.name) and (child.is_dir or "." in child.name) for child in inside
        ):
            # It may also hold files that compactions and splits have replaced.
            raise InputError(f"{url} is HBase's own folder of a table or region; read a snapshot instead")
        found = {
            storage.join(url, path): metadata for path, metadata in survey(url, "trailer").metadata.items()
        }
    else:
        urls = [file.url for file in list_files([url])]
        found = dict(zip(urls, in_threads(hfile.metadata, urls), strict=True))
    if not found:
        raise InputError(f"{url} holds no HFiles")
    return found
