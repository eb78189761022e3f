"""One HFile, or a folder such as a bulk load takes, read as a table that keeps every version."""

from __future__ import annotations

from collections.abc import Callable

from raybulk import storage
from raybulk.errors import InputError
from raybulk.hbase import hfile
from raybulk.hbase.model import ALL_VERSIONS, Family
from raybulk.hbase.reading.scan import Part, Scan
from raybulk.hbase.reading.snapshot import snapshot_names
from raybulk.hbase.reading.stored import StoreFile, cut_into_parts, make_query
from raybulk.sources.listing import in_threads, list_files


def plan_folder(url: str, scan: Scan, part_bytes: Callable[[int], int]) -> list[Part]:
    urls = _list(url)
    found = zip(urls, in_threads(hfile.metadata, urls), strict=True)
    files = [StoreFile.of((url,), metadata) for url, metadata in found if metadata.cells]
    names = {file.family.decode(errors="replace") for file in files}
    query = make_query(url, {name: Family(name, {"VERSIONS": str(ALL_VERSIONS)}) for name in names}, scan)
    files = [file for file in files if file.family in (scan.selection.columns or [file.family])]
    size = part_bytes(sum(file.size for file in files))
    return cut_into_parts(scan.rows, files, query, size) if scan.rows else []


def _list(url: str) -> list[str]:
    with hfile.naming(url):
        entry = storage.storage_for(url).stat(url)
        inside = storage.storage_for(url).list(url) if entry and entry.is_dir else []
    if inside and (names := snapshot_names(url)):
        raise InputError(f"{url} holds snapshots; add ?snapshot=NAME, with one of {', '.join(names[:20])}")
    if any(child.name.startswith("_raybulk-") for child in inside):
        raise InputError(f"{url} is a build that has not finished")
    urls = [file.url for file in list_files([url])]
    if not urls:
        raise InputError(f"{url} holds no HFiles")
    is_region = any(child.name == ".regioninfo" for child in inside)
    if is_region or any(file.count("/") > url.count("/") + 2 for file in urls):
        # Such folders also hold files that compactions and splits have replaced.
        raise InputError(f"{url} is not a folder of FAMILY/FILE; to read a table's files, take a snapshot")
    return urls
