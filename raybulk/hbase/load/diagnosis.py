"""Explains a load call that a server answered with a bare "false"."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from raybulk.errors import ClusterError, RaybulkError
from raybulk.hbase import hfile
from raybulk.hbase.load.checks import check_families, describe_usable
from raybulk.hbase.load.families import ZSTD_FORMS
from raybulk.hbase.load.ledger import Staged
from raybulk.hbase.load.staging import prove_usable
from raybulk.hbase.model import Region, Selection
from raybulk.hbase.rpc.errors import RemoteError

if TYPE_CHECKING:
    from raybulk.hbase.client import Cluster


def is_steady(cluster: Cluster, region: Region, staged: Staged) -> bool:
    """A closing region says "false" too. A Get waits until its rows are served again."""
    nothing = Selection({staged.file.family.encode(): (b"",)}, time_range=(0, 1))
    with suppress(RemoteError):
        cluster.get_rows(region.table, [staged.file.first_key], nothing)
    return region in cluster.regions(region.table)


def explain_refusal(
    cluster: Cluster, region: Region, files: Sequence[Staged], stranded: bool
) -> ClusterError:
    try:
        cause = _find_cause(cluster, region, files, stranded)
    except RaybulkError as error:
        cause = str(error)
    return ClusterError(
        f"HBase refused {len(files)} file(s) for the region {region.encoded_name} of {region.table}: {cause} "
        f'(the log of {region.server} has its own account, under "Failed to complete bulk load")'
    )


def _find_cause(cluster: Cluster, region: Region, files: Sequence[Staged], stranded: bool) -> str:
    """Repeats the server's steps in its order. The first that fails here raises."""
    table = describe_usable(cluster, region.table)
    check_families(table, {staged.file.family for staged in files})
    codecs = set()
    for staged in files:
        found = hfile.check(staged.url)
        if not (region.contains(found.first_row) and region.contains(found.last_row)):
            return f"{staged.url} has rows outside the range that the manifest lists for it"
        codecs.add(hfile.metadata(staged.url).options["compression"])
    for folder in {staged.url.rpartition("/")[0] for staged in files}:
        prove_usable(cluster, region, folder)
    if stranded:
        return (
            f"the server took {files[0].url} but could not add it to the store; it must be owned by "
            f"{cluster.user}, and the server's file system must have room"
        )
    access = f"{cluster.user} must be able to both read and write {files[0].url}"
    if codecs & {*ZSTD_FORMS}:
        return f"the files are sound; the server may read the other of zstd and zstd_framed, and {access}"
    if unsure := codecs - {"none", "gz"}:
        return f"the files are sound; {access}, and the server must have the codec {min(unsure)}"
    return f"the files are sound; {access}"
