"""`raybulk completebulkload`."""

import raybulk
from raybulk.tools.arguments import Arguments
from raybulk.tools.tool import Outcome, Settings, Work


def translate(arguments: Arguments, settings: Settings) -> Work:
    # The third word announces region folders, which `commit` finds by itself.
    folder, table, *_ = arguments.positional("FOLDER TABLE [-loadTable]", 2, 3)
    # HBase's servers refuse an unknown family and assign sequence ids, whatever the client says.
    arguments.ignore("ignore.unmatched.families", "hbase.loadincremental.threads.max")
    validate = arguments.choice("hbase.loadincremental.validate.hfile", "true", "false")
    translated = {
        "create": arguments.choice("create.table", "yes", "no") != "no",
        "move": not arguments.flag("always.copy.files"),
        "recut": not arguments.flag("hbase.loadincremental.fail.if.need.split.hfile"),
        "file_check": "trailer" if validate == "false" else None,
        **settings,
    }
    places = arguments.path(folder), str(arguments.table(table))
    return lambda: Outcome(raybulk.commit(*places, **translated))
