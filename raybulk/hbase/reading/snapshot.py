"""A snapshot: the files that its manifest names, region by region."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise

from google.protobuf.message import DecodeError

from raybulk import storage
from raybulk.errors import InputError, did_you_mean
from raybulk.hbase import hfile
from raybulk.hbase.client import Cluster
from raybulk.hbase.model import Family, Table, TableName
from raybulk.hbase.reading.scan import Part, Rows, Scan
from raybulk.hbase.reading.stored import StoreFile, at_first_place, cut_into_parts, make_query
from raybulk.hbase.rpc import convert
from raybulk.hbase.rpc.snapshot_pb2 import SnapshotManifest
from raybulk.hbase.url import TableUrl
from raybulk.threads import in_threads

SNAPSHOTS = ".hbase-snapshot"

_MAX_MANIFEST_BYTES = 1 << 30
_MOB_REGION = (b".mob", 0)
# A clone links to another table's file; a reference names the region that its file lies in.
_FILE_NAME = re.compile(
    r"(?:(?:(?P<namespace>\w+)=)?(?P<table>\w[\w.-]*)=(?P<region>[0-9a-f]+)-)?"
    r"(?P<file>[0-9a-f]+(?:_SeqId_[0-9]+_)?)(?:\.(?P<parent>[0-9a-f]+))?"
)
_FOLDER_NAME = re.compile(r"[^./\x00][^/\x00]*")


def snapshot_names(root: str) -> list[str]:
    folder = storage.join(root, SNAPSHOTS)
    with hfile.naming(folder):
        files = storage.storage_for(folder)
        entries = files.list(folder) if files.stat(folder) else []
    return [entry.name for entry in entries if not entry.name.startswith(".")]


class Snapshot:
    """`root` is hbase.rootdir, or the folder that ExportSnapshot copied to."""

    def __init__(self, root: str, name: str) -> None:
        self._root = root
        self._label = f"snapshot {name}"
        if name not in (known := snapshot_names(root)):
            raise InputError(f"{root} has no snapshot {name!r}{did_you_mean(name, known)}")
        self._url = storage.join(root, SNAPSHOTS, name, "data.manifest")
        with hfile.naming(self._url), storage.storage_for(self._url).open(self._url) as file:
            stored = file.read(_MAX_MANIFEST_BYTES)
        try:
            self._manifest = SnapshotManifest.FromString(stored)
            self.table: Table = convert.to_table(self._manifest.schema)
            counts = [(f.versions, f.min_versions, f.ttl_seconds or 0) for f in self.families]
        except (DecodeError, ValueError):
            raise self._damaged("it cannot be parsed") from None
        names = (self.table.name.namespace, self.table.name.qualifier, *self.table.families)
        if not all(isinstance(name, str) and _FOLDER_NAME.fullmatch(name) for name in names):
            raise self._damaged("it has no valid table")
        if not all(0 <= count < 2**31 for of_family in counts for count in of_family):
            raise self._damaged("a family's versions or TTL are out of range")

    @classmethod
    def of_cluster(cls, url: TableUrl, name: str) -> Snapshot:
        """The servers are asked only where their files are."""
        with Cluster(url.with_table(url.table)) as cluster:
            root = cluster.file_system_url()
        storage.use_site(cluster.site, root)
        snapshot = cls(root, name)
        if snapshot.table.name != url.table:
            raise InputError(f"snapshot {name} is of table {snapshot.table.name}, not {url.table}")
        return snapshot

    @property
    def families(self) -> Collection[Family]:
        return self.table.families.values()

    def plan(self, scan: Scan, part_bytes: Callable[[int], int]) -> list[Part]:
        """One part or more for each region."""
        query = make_query(self._label, self.families, scan)
        regions = {rows: region for bounds, region in self._regions() if (rows := bounds & scan.rows)}
        files = in_threads(lambda region: list(self._files(region, scan)), list(regions.values()))
        size = part_bytes(sum(file.size for region in files for file in region))
        cut = in_threads(
            lambda region: cut_into_parts(*region, query, size), list(zip(regions, files, strict=True))
        )
        return [part for parts in cut for part in parts]

    def _regions(self) -> list[tuple[Rows, SnapshotManifest.Region]]:
        """Without the parents of splits, replicas and the pseudo-region that lists MOB files."""
        regions = [
            (Rows(info.start_key, info.end_key), region)
            for region in self._manifest.regions
            if not ((info := region.info).split or info.replica or (info.start_key, info.id) == _MOB_REGION)
        ]
        regions.sort(key=lambda region: region[0])
        bounds = [rows for rows, _ in regions]
        is_whole = bounds and not bounds[0].start and not bounds[-1].stop
        if not is_whole or any(not left.stop or left.stop != right.start for left, right in pairwise(bounds)):
            raise self._damaged("its regions overlap or leave out some rows")
        return regions

    def _files(self, region: SnapshotManifest.Region, scan: Scan) -> Iterator[StoreFile]:
        full_name = b"%s,%s,%d" % (str(self.table.name).encode(), region.info.start_key, region.info.id)
        folder = hashlib.md5(full_name, usedforsecurity=False).hexdigest()
        for store in region.stores:
            if store.family not in self.table.families:
                raise self._damaged(f"it lists files of the unknown family {store.family!r}")
            if scan.selection.columns and store.family.encode() not in scan.selection.columns:
                continue
            for file in store.files:
                urls = self._places(file.name, folder, store.family)
                found = at_first_place(urls, hfile.metadata)
                if found.cells:
                    yield StoreFile.of(urls, found, _half(file.half) if file.HasField("half") else None)

    def _places(self, name: str, region: str, family: str) -> tuple[str, ...]:
        parsed = _FILE_NAME.fullmatch(str(name))
        if not parsed:
            raise self._damaged(f"{name[:200]!r} is not the name of a store file")
        table = (
            TableName(parsed["namespace"] or "default", parsed["table"])
            if parsed["table"]
            else self.table.name
        )
        region = parsed["region"] or parsed["parent"] or region
        path = ("data", table.namespace, table.qualifier, region, family, parsed["file"])
        return tuple(storage.join(self._root, *above, *path) for above in ((), (".tmp",), ("archive",)))

    def _damaged(self, cause: str) -> InputError:
        return InputError(f"{self._url} is damaged: {cause}")


def _half(half: SnapshotManifest.Half) -> Rows:
    row = half.split_key[2:][: int.from_bytes(half.split_key[:2])]
    return Rows(stop=row) if half.is_bottom else Rows(start=row)
