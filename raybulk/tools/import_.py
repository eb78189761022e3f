"""`raybulk import`."""

from collections.abc import Iterable

from raybulk.errors import UsageError
from raybulk.hbase.client import Cluster
from raybulk.tools.arguments import Arguments
from raybulk.tools.tool import Outcome, Settings, Work, load_or_build, write_settings

_DURABILITY = "import.wal.durability"
_RENAMES = "HBASE_IMPORTER_RENAME_CFS"


def translate(arguments: Arguments, settings: Settings) -> Work:
    table, source = arguments.positional("TABLE INPUT", 2, 2)
    for key in ("import.filter.class", "import.filter.args"):
        arguments.refuse(key, "raybulk runs no Java; filter the cells in Python, with --map module:function")
    if arguments.text("hbase.import.version") == "0.94":
        arguments.refuse("hbase.import.version", "only HBase's own Import reads exports from before protobuf")
    arguments.ignore("import.bulk.hasLargeResult")
    output = arguments.text("import.bulk.output")
    durability = arguments.choice(
        _DURABILITY, "use_default", "skip_wal", "async_wal", "sync_wal", "fsync_wal"
    )
    if output or settings.get("mode") == "files":
        arguments.ignore(_DURABILITY)
        durability = None
    translated = {
        "cell_records": True,
        "rename_families": _renames(filter(None, (arguments.text(_RENAMES) or "").split(","))),
        "durability": durability and durability.removeprefix("use_"),
        "duplicates": "last",
        **write_settings(arguments),
        **settings,
    }
    url, source, output = arguments.table(table), arguments.path(source), output and arguments.path(output)

    def load() -> Outcome:
        report = load_or_build(source, url, output, translated)
        if durability == "skip_wal":  # until a flush, the cells are only in the servers' memory
            with Cluster(url) as cluster:
                cluster.admin.flush(url.table)
        return Outcome(report)

    return load


def _renames(pairs: Iterable[str]) -> dict[str, str]:
    renames = {}
    for pair in pairs:
        if pair.count(":") != 1:
            raise UsageError(f"-D{_RENAMES} takes OLD:NEW,OLD:NEW..., not {pair!r}")
        old, new = pair.split(":")
        renames[old] = new
    return renames
