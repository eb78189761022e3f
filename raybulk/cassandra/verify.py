"""Checks SSTables; and a table against them, or against the sample that a run kept."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any

from raybulk.cassandra.access import Access, is_cassandra_url
from raybulk.cassandra.sstable import Expected, SSTable, find_sstables
from raybulk.errors import InputError, ReadBackError, UsageError
from raybulk.run.folder import RunFolder
from raybulk.run.manifest import BUILD_MANIFEST, read_build
from raybulk.run.plan import names_in
from raybulk.storage import absolute, join
from raybulk.target import DataFile, Verification

if TYPE_CHECKING:
    from raybulk.job.cassandra import Cassandra
    from raybulk.run.manifest import Manifest

_SAMPLED_FILES = 16
_SAMPLED_PARTITIONS = 200
_MOST_DIFFERENCES = 100


def survey(folder: str, *, in_full: bool = False) -> list[DataFile]:
    """Reads every row of another tool's files. For our own, the digests that loading checks are enough."""
    folder = absolute(folder)
    built, urls = read_build(folder), find_sstables(folder)
    if not built and any(name.startswith("_raybulk") for name in names_in(folder)):
        raise InputError(f"{folder} holds an unfinished build; resume its run first")
    if len(places := sorted({url.rpartition("/")[0] for url in urls})) > 1:
        raise InputError(f"{folder} has SSTables in both {places[0]} and {places[1]}; name one")
    listed = {join(folder, file.path): file for file in built.files} if built else {}
    if built and (odd := listed.keys() ^ urls):
        raise InputError(f"{min(odd)} is either in the folder or in {BUILD_MANIFEST}, but not in both")
    if built and not in_full:
        return list(built.files)
    with ThreadPoolExecutor() as pool:
        files = list(pool.map(lambda url: SSTable(url).data_file(folder), urls))
    for url, file in zip(urls, files, strict=True):
        if file.digest != listed.get(url, file).digest:
            raise InputError(f"{url} or one of its components has changed since it was written")
    return sorted(files, key=lambda file: file.first_key)


def keep_sample(run: RunFolder, manifest: Manifest) -> None:
    """It outlives the staged files. Of files that may delete each other's rows, none is taken."""
    files, rows = manifest.files, []
    chosen = [
        SSTable(join(manifest.folder, file.path)) for file in files[:: -(-len(files) // _SAMPLED_FILES)]
    ]
    if not _may_hide_rows(manifest.folder, files):
        rows = [row for sstable in chosen for row in sstable.sample(_SAMPLED_PARTITIONS // len(chosen))]
    run.write("sample", {"rows": rows})


def _overlap(files: Sequence[DataFile]) -> bool:
    return any(one.last_key >= following.first_key for one, following in pairwise(files))


def _may_hide_rows(folder: str, files: Sequence[DataFile]) -> bool:
    return _overlap(files) and any(
        SSTable(join(folder, file.path)).metadata()["has_deletions"] for file in files
    )


def _sample(run: RunFolder) -> list[Expected]:
    return [Expected(*row) for row in (run.read("sample") or {}).get("rows", ())]


def read_back(run: RunFolder, access: Access, consistency: str) -> dict[str, Any]:
    from cassandra import Unauthorized

    from raybulk.cassandra.cluster import connected
    from raybulk.cassandra.read_back import Comparison

    if not (rows := _sample(run)):
        return {}
    with connected(access) as cluster:
        comparison = Comparison(cluster, consistency)
        try:
            difference = next(comparison.differences(rows, overwrites=False), None)
        except Unauthorized:
            return {"read_back": {"skipped": f"this user may not read {comparison.table}"}}
    if difference:
        raise ReadBackError(
            f"the files are loaded, but in {comparison.table} {difference}; a later deletion, "
            "or a greater value with the same timestamp, would hide what was loaded"
        )
    return {"read_back": dict(comparison.counts)}


def is_for_cassandra(source: str, to: str | None) -> bool:
    plan = RunFolder(source).read("plan")
    job = plan["job"] if plan else {}
    if to := to or job.get("to"):
        return is_cassandra_url(to)
    return "create_table" in job or bool(find_sstables(absolute(source)))


def verify(source: str, to: str | None, settings: dict[str, Any]) -> Verification:
    """`source` is a folder of SSTables, or a run's folder. A damaged file raises InputError."""
    from raybulk.job.cassandra import Cassandra
    from raybulk.job.job import make_job

    run = RunFolder(source)
    plan = run.read("plan")
    stored = {
        name: value for name, value in (plan["job"] if plan else {}).items() if name in Cassandra.model_fields
    }
    job = make_job(**stored | settings)
    if plan and plan["command"] != "build":
        manifest, rows = run.manifest(), _sample(run)
        if not (manifest and rows):
            raise UsageError(f"the run in {run.url} has no sample of its rows to compare")
        cells = sum(len(row.columns) for row in rows)
        compared = _compare(to or plan["job"]["to"], job, rows, overwrites=True)
        return Verification(len(manifest.files), cells, False, *compared, is_sample=True)
    folder = absolute(plan["job"]["output"] if plan else source)
    if not (files := survey(folder, in_full=True)):
        raise InputError(f"{folder} holds no SSTables and no run")
    counts = len(files), sum(file.cells for file in files), True
    if not to:
        return Verification(*counts)
    if _may_hide_rows(folder, files):
        raise UsageError(
            f"the SSTables in {folder} overlap and hold deletions, so they cannot be compared singly"
        )
    every = (row for file in files for row in SSTable(join(folder, file.path)).expected())
    return Verification(*counts, *_compare(to, job, every, overwrites=not _overlap(files)))


def _compare(to: str, job: Cassandra, rows: Iterable[Expected], overwrites: bool) -> tuple[str, list[str]]:
    from raybulk.cassandra.cluster import connected
    from raybulk.cassandra.read_back import Comparison

    with connected(Access.of(to, job)) as cluster:
        comparison = Comparison(cluster, job.consistency)
        differences = comparison.differences(rows, overwrites=overwrites)
        return str(comparison.table), list(islice(differences, _MOST_DIFFERENCES))
