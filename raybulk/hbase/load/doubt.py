"""Finds out what became of files whose load call failed or was never answered.

A server renames a file into the token's folder, and from there into the store. So a file is in one place
at a time, and asking again cannot load it twice.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import TYPE_CHECKING

from raybulk import storage
from raybulk.errors import InputError
from raybulk.hbase import hfile
from raybulk.hbase.load.ledger import Staged
from raybulk.hbase.load.samples import Sample, Verdict, look_up
from raybulk.hbase.load.staging import server_url
from raybulk.hbase.model import CellType, Table
from raybulk.hbase.rpc.errors import AccessDeniedError, TransientError
from raybulk.run.documents import storage_errors

if TYPE_CHECKING:
    from raybulk.hbase.client import Cluster


_TRACKER = "hbase.store.file-tracker.impl"


class Fate(Enum):
    WAITING = auto()
    STRANDED = auto()  # a server took it and did not load it; it is back in its place
    UNLISTED = auto()  # in its store's folder, and not in the store
    LOADED = auto()
    LOST = auto()


def put_back(staged: Staged, tokens: Sequence[str]) -> Fate | None:
    """None if the file is neither in its place nor in a token's folder."""
    with storage_errors(f"look for {staged.url}"):
        if _exists(staged.url):
            return Fate.WAITING
        for folder in _token_folders(staged, tokens):
            if _exists(taken := storage.join(folder, staged.name)):
                with suppress(FileNotFoundError):  # a call that still runs has moved it on
                    storage.storage_for(taken).rename(taken, staged.url)
                    return Fate.STRANDED
        # A failing call moves a file back, which it may have done between the two looks.
        return Fate.WAITING if _exists(staged.url) else None


def find_fate(
    cluster: Cluster, table: Table, staged: Staged, tokens: Sequence[str], samples: Sequence[Sample]
) -> Fate:
    """A file that is gone may have been deleted, so the table has to vouch for it."""
    if fate := put_back(staged, tokens):
        return fate
    try:
        findings = look_up(cluster, table, samples)
    except AccessDeniedError:
        findings = []
    with storage_errors(f"look for {staged.url}"):
        is_wrong = any(finding.is_wrong for finding in findings)
        is_found = any(
            found.verdict == Verdict.FOUND and found.sample.type == CellType.PUT for found in findings
        )
        if find_unlisted(cluster, table, staged, by_content=is_wrong or not is_found):
            return Fate.UNLISTED
        if is_wrong:
            return Fate.LOST
        if is_found:
            return Fate.LOADED
        # The table cannot tell. A call makes the family's folder, and a clean-up would have taken it.
        was_called = any(map(_exists, _token_folders(staged, tokens)))
        return Fate.LOADED if was_called and _exists(staged.url.rpartition("/")[0]) else Fate.LOST


def find_unlisted(cluster: Cluster, table: Table, staged: Staged, by_content: bool = True) -> str | None:
    """Under the FILE tracker a server moves a file to its store's folder, renames it there, and lists it."""
    family = staged.file.family
    if (table.setting(_TRACKER) or "DEFAULT").upper() == "DEFAULT" and not table.families[family].setting(
        _TRACKER
    ):
        return None
    region = next(region for region in cluster.regions(table.name) if region.contains(staged.file.first_key))
    names = (table.name.namespace, table.name.qualifier, region.encoded_name, family)
    folder, listed = storage.join(cluster.file_system_url(), "data", *names), set()
    entries = storage.storage_for(folder).list(folder) if _exists(folder) else []
    with suppress(TransientError):
        listed = {url.rpartition("/")[2] for url in cluster.store_files(region, family)}
    unlisted = {entry.name: entry for entry in entries if entry.name not in listed}
    if staged.name in unlisted:
        return unlisted[staged.name].url
    renamed = (entry for name, entry in unlisted.items() if by_content and "_SeqId_" in name)
    return next((entry.url for entry in renamed if _has_same_cells(entry, staged)), None)


def _has_same_cells(entry: storage.Entry, staged: Staged) -> bool:
    if entry.size != staged.file.size:
        return False
    with suppress(InputError):  # a damaged file is not the one that was checked
        found = hfile.check(entry.url)
        return (found.cells, found.digest) == (staged.file.cells, staged.file.digest)
    return False


def _token_folders(staged: Staged, tokens: Sequence[str]) -> list[str]:
    return [storage.join(server_url(token), staged.file.family) for token in tokens]


def _exists(url: str) -> bool:
    return storage.storage_for(url).stat(url) is not None
