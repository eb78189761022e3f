"""`raybulk copytable`."""

import re
from dataclasses import replace

from raybulk.errors import InputError, UsageError, did_you_mean
from raybulk.hbase.client import Cluster
from raybulk.hbase.url import TableUrl, parse_hosts
from raybulk.tools.arguments import Arguments
from raybulk.tools.tool import Outcome, Settings, Work, load_or_build, scan_settings, write_settings


def translate(arguments: Arguments, settings: Settings) -> Work:
    option = arguments.option
    families = [family.partition(":") for family in (option("--families") or "").split(",") if family]
    scan = scan_settings(
        rows=(option("--startrow"), option("--stoprow")),
        times=(option("--starttime"), option("--endtime")),
        versions=option("--versions"),
        families=[family for family, _, _ in families],
    )
    translated = {
        "cell_records": True,
        "rename_families": {old: new for old, colon, new in families if colon},
        "raw": arguments.switch("--all.cells"),
        "mode": "files" if arguments.switch("--bulkload") else "direct",
        **scan,
        **write_settings(arguments),
        **settings,
    }
    new_name, peer, is_snapshot = option("--new.name"), option("--peer.adr"), arguments.switch("--snapshot")
    arguments.ignore_options(("--batch", "--cacheRow"), ("--shuffle",))
    [name] = arguments.positional("[OPTIONS] TABLE", 1, 1)
    if not new_name and (is_snapshot or not peer):
        raise UsageError(
            "name the copy with --new.name" + ("" if is_snapshot else ", or its cluster with --peer.adr")
        )
    source = arguments.table(name)
    target = _target(source, new_name or str(source.table), peer)

    def copy() -> Outcome:
        origin = _snapshot(source) if is_snapshot else source
        return Outcome(load_or_build(str(origin), target, None, translated))

    return copy


def _target(source: TableUrl, name: str, peer: str | None) -> TableUrl:
    """`peer` is a cluster key, such as zk1,zk2:2181:/hbase."""
    url = TableUrl.parse(name)
    if not peer:
        return url if url.hosts else source.with_table(url.table)
    if not (key := re.fullmatch(r"(.+):(/.*)", peer)):
        raise UsageError(f"--peer.adr takes HOSTS:PORT:ZNODE, such as zk1,zk2:2181:/hbase, not {peer!r}")
    return replace(url, hosts=parse_hosts(key[1]), znode=key[2], conf=url.conf or source.conf)


def _snapshot(named: TableUrl) -> TableUrl:
    """CopyTable takes a snapshot's name where a table's would be."""
    with Cluster(named) as cluster:
        snapshots = cluster.admin.list_snapshots()
    if (name := str(named.table)) not in snapshots:
        raise InputError(f"there is no snapshot {name!r}{did_you_mean(name, snapshots)}")
    return replace(named, table=snapshots[name], snapshot=name)
