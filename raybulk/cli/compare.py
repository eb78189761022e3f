"""`raybulk verify URL --to URL`."""

import json
from typing import Any

from raybulk.cli.flags import as_settings
from raybulk.cli.output import counted, say
from raybulk.cli.runs import running
from raybulk.errors import ReadBackError
from raybulk.job.job import make_job

_MEANINGS = {"missing": "only in the source", "extra": "only in the target", "different": "different"}


def compare(source: str, target: str, as_json: bool, **flags: Any) -> None:
    """Raises ReadBackError if the tables differ. `flags` are those of the settings `Scanning`."""
    from raybulk.hbase.hfile import printable
    from raybulk.hbase.reading.compare import compare_tables

    with running():
        found = compare_tables(source, target, make_job(**as_settings(flags)))
    if as_json:
        print(json.dumps(found.to_json(), indent=2))
    elif found.is_same:
        say(f"The tables are the same: {counted(found.rows, 'row')}.")
    else:
        for row, kind in found.named:
            say(f"{_MEANINGS[kind]:<20}{printable(row)}")
    if not found.is_same:
        counts = ", ".join(f"{count:,} {_MEANINGS[kind]}" for kind, count in sorted(found.counts.items()))
        hint = "; timestamps and older versions count too" * bool(found.counts["different"])
        raise ReadBackError(f"the tables differ in {counted(found.counts.total(), 'row')}: {counts}{hint}")
