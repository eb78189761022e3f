"""`raybulk import`."""

from collections.abc import Iterable

from raybulk.errors import UsageError
from raybulk.tools.arguments import Arguments
from raybulk.tools.tool import Outcome, Settings, Work, load_or_build, write_settings

_RENAMES = "HBASE_IMPORTER_RENAME_CFS"


def translate(arguments: Arguments, settings: Settings) -> Work:
    table, source = arguments.positional("TABLE INPUT", 2, 2)
    for key in ("import.filter.class", "import.filter.args"):
        arguments.refuse(key, "raybulk runs no Java; filter the cells in Python, with --map module:function")
    if arguments.text("hbase.import.version") == "0.94":
        arguments.refuse("hbase.import.version", "only HBase's own Import reads exports from before protobuf")
    arguments.ignore("import.bulk.hasLargeResult", "import.wal.durability")
    translated = {
        "cell_records": True,
        "rename_families": _renames(filter(None, (arguments.text(_RENAMES) or "").split(","))),
        "duplicates": "last",
        **write_settings(arguments),
        **settings,
    }
    output = arguments.text("import.bulk.output")
    places = arguments.path(source), arguments.table(table), output and arguments.path(output)
    return lambda: Outcome(load_or_build(*places, translated))


def _renames(pairs: Iterable[str]) -> dict[str, str]:
    renames = {}
    for pair in pairs:
        if pair.count(":") != 1:
            raise UsageError(f"-D{_RENAMES} takes OLD:NEW,OLD:NEW..., not {pair!r}")
        old, new = pair.split(":")
        renames[old] = new
    return renames
