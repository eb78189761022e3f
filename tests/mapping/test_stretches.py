"""Neighbouring cells that share their settings take a short loop. Any change among them must still show."""

import random

import pyarrow as pa
import pytest

from tests.mapping.in_process import run

TTL_TAG = b"\x00\x09\x08" + (10**9).to_bytes(8)
LONG_FORM = {"columns": {"f:*": {"qualifier": "qualifier", "field": "value"}}, "timestamp": "field:timestamp"}
CELL_RECORDS = {"family": None, "cell_records": True}
SETTINGS = {"timestamp": [5, 6], "family": ["f", "g"], "type": ["Put", "Delete"], "tags": [None, TTL_TAG]}


def records(seed):
    """Settings seldom change, and each cell has a qualifier of its own."""
    chance, row, settings = random.Random(seed), b"", {name: each[0] for name, each in SETTINGS.items()}
    for qualifier in chance.sample(range(10_000), 1500):
        if not row or chance.random() < [0.9, 0.2, 0.002][seed % 3]:
            row = chance.choice([b"r", b"r\0"]) + b"%d" % chance.randrange(300)
        if chance.random() < 0.1:
            name = chance.choice(list(SETTINGS))
            settings[name] = chance.choice(SETTINGS[name])
        value = b"" if settings["type"] == "Delete" else chance.randbytes(chance.choice([0, 5, 64, 65, 200]))
        record = {"row": row, "qualifier": b"%d" % qualifier, "value": value, **settings}
        if chance.random() < 0.03:
            record[chance.choice(["row", "value"])] = None
        yield record


def as_cell(family, row, qualifier, timestamp, type, value, tags):
    return family.encode(), row, qualifier, timestamp, type.upper(), value or b"", tags or b""


@pytest.mark.parametrize("job", [LONG_FORM, CELL_RECORDS])
@pytest.mark.parametrize("seed", range(9))
def test_each_cell_keeps_its_own_settings(job, seed):
    given = list(records(seed))
    table = pa.Table.from_pylist(given)
    if job is LONG_FORM:
        table = table.drop_columns(["family", "type", "tags"])
        given = [{**record, "family": "f", "type": "Put", "tags": None} for record in given]

    outcome = run(table, key="row", block_rows=400, windows=1 + seed, **job)

    bad_rows = [number % 400 for number, record in enumerate(given) if not record["row"]]
    assert [row for row, _, _ in outcome.faults] == bad_rows
    expected = [
        as_cell(**each)
        for each in given
        if each["row"] and (each["value"] is not None or each["type"] == "Delete")
    ]
    found = [(c.family, c.row, c.qualifier, c.timestamp, c.type.name, c.value, c.tags) for c in outcome.cells]
    assert found == sorted(expected)
    assert outcome.counts["rows_written"] == len(expected)
