"""Rows read back through the mapping that wrote them."""

from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

import raybulk
from raybulk import _native
from raybulk.hbase import hfile
from raybulk.hbase.model import Cell, CellType
from raybulk.job.cells import Cells
from raybulk.job.hbase import unescape
from raybulk.mapping import cell_format
from tests.hfile.samples import order
from tests.hfile.tables import read_records

MOMENT = datetime(2027, 1, 4, 12, 30, 1, 500_000, UTC)
VALUES = {
    "text": ["", "héllo"],
    "binary": [b"", b"\x00\xff"],
    "hex": ["00ff", "7f"],
    "base64": ["AP8=", ""],
    "escaped": [r"a\xFF", "b"],
    "json": ['{"a":1}', "[]"],
    "iso": ["2027-01-04", "1969-12-31"],
    "long": [-(2**63), 2**63 - 1],
    "int": [-1, 2**31 - 1],
    "short": [-(2**15), 5],
    "byte": [-128, 127],
    "float": [-1.5, float("inf")],
    "double": [0.1, -1e300],
    "boolean": [True, False],
    "decimal": ["-12.340", "100000000000000000000000000000000000000001"],
    "ordered_long": [-5, 5],
    "ordered_int": [-(2**31), 0],
    "ordered_float": [-2.5, 2.5],
    "ordered_double": [-0.1, 1e300],
    "epoch_days": [date(1969, 12, 31), date(2027, 1, 4)],
    "epoch_seconds": [MOMENT.replace(microsecond=0)] * 2,
    "epoch_millis": [MOMENT] * 2,
    "epoch_micros": [MOMENT.replace(microsecond=1)] * 2,
    "epoch_nanos": [MOMENT] * 2,
}


def _write(folder, cells):
    for family in {cell.family for cell in cells}:
        of_family = sorted((cell for cell in cells if cell.family == family), key=order)
        hfile.write(str(folder / family.decode() / "file"), family, of_family)


def _round_trip(folder, data, **mapping):
    """Through the cells that a load makes."""
    cells = cell_format(Cells(**mapping), 0)
    mapper, records = cells.mapper(), _native.Records()
    assert not mapper.add(pa.record_batch(data), "test", records)
    made = cells.preview(records.sort(), mapper.facts(), 1000)
    names = [[unescape(cell[name]) for name in ("row", "family", "qualifier")] for cell in made]
    _write(
        folder,
        [Cell(*key, c["timestamp"], 4, unescape(c["value"])) for key, c in zip(names, made, strict=True)],
    )
    return read_records(folder, read_as=mapping)


def _puts(folder, rows):
    cells = [
        Cell(row, b"f", name, 1, CellType.PUT, value) for row in rows for name, value in rows[row].items()
    ]
    _write(folder, cells)


def test_every_encoding_comes_back_as_the_value_that_was_loaded(tmp_path):
    data = {"id": ["1", "2", "3"], "always": ["x"] * 3, **{name: [*VALUES[name], None] for name in VALUES}}
    columns = {f"f:{name}": {"as": name} for name in VALUES} | {"g:renamed": "always"}
    assert _round_trip(tmp_path, data, key="id", columns=columns) == pa.table(data).to_pylist()


@pytest.mark.parametrize(
    ("key", "data"),
    [
        (["a", {"literal": "::"}, "b"], {"a": ["x", ""], "b": ["y:z", "é"]}),
        (
            [
                {"salt": "java_hash", "buckets": 100, "digits": 2},
                {"literal": ":"},
                "a",
                {"field": "b", "as": "epoch_millis", "descending": True},
            ],
            {"a": ["user:1", "u"], "b": [MOMENT, MOMENT]},
        ),
        ([{"salt": "md5", "bytes": 2}, {"field": "a", "reverse": True}], {"a": ["example.com", "é1"]}),
        (
            [
                {"field": "a", "as": "int", "digits": 6},
                {"field": "b", "as": "long", "digits": 19, "descending": True},
            ],
            {"a": [-12, 345], "b": [0, 2**62]},
        ),
        (
            [{"field": "a", "as": "ordered_double", "descending": True}, "b"],
            {"a": [-1.5, 2.0], "b": ["", "x"]},
        ),
        (
            [{"field": "a", "as": "short", "width": 4}, {"field": "b", "as": "hex"}],
            {"a": [-1, 2], "b": ["ff", "00"]},
        ),
    ],
)
def test_a_key_is_split_back_into_its_fields(tmp_path, key, data):
    data = data | {"n": ["0", "1"]}
    found = _round_trip(tmp_path, data, key=key, family="f")
    assert sorted(found, key=lambda row: row["n"]) == pa.table(data).to_pylist()


def test_maps_timestamps_and_a_padded_key_that_is_also_a_column(tmp_path):
    counters = pa.array([[("a", 1), ("b", 2)], []], pa.map_(pa.string(), pa.int64()))
    data = {"id": ["7", "42"], "at": [MOMENT] * 2, "counters": counters}
    columns = {"m:c_*": {"map": "counters", "as": "long"}, "m:id": "id", "m:kind": {"value": "k"}}
    found = _round_trip(
        tmp_path, data, key={"field": "id", "width": 4}, columns=columns, timestamp="field:at"
    )
    assert found == pa.table(data).to_pylist()


@pytest.mark.parametrize(
    ("rows", "mapping", "cause"),
    [
        ({b"a:b:c": {b"q": b""}}, {"key": ["x", "y"], "key_separator": ":"}, "row key a:b:c can be split"),
        ({b"abc": {b"q": b""}}, {"key": ["x", "y"], "key_separator": ":"}, "does not have the parts"),
        ({b"abc": {b"q": b""}}, {"key": {"field": "x", "as": "long"}}, "does not have the parts"),
        ({b"r": {b"q": b"\xff"}}, {"key": "id"}, r"row r, column f:q: '\\xFF' is not Text"),
        ({b"r": {b"q": b"12"}}, {"key": "id", "store_as": "long"}, "row r, column f:q: '12' is not Long"),
        ({b"r": {b"id": b""}}, {"key": "id"}, "column f:id has the name of another field"),
        ({b"r": {b"\xff": b""}}, {"key": "id"}, "binary qualifier"),
        ({b"r": {b"%d" % n: b"" for n in range(5000)}}, {"key": "id"}, "over 4096 columns"),
    ],
)
def test_cells_that_do_not_fit_the_mapping_are_named(tmp_path, rows, mapping, cause):
    _puts(tmp_path, rows)
    with pytest.raises(raybulk.InputError, match=cause):
        read_records(tmp_path, read_as=mapping | {"family": "f"})


def test_every_block_has_a_column_that_only_one_row_has(tmp_path, ray_session, monkeypatch):
    monkeypatch.setattr("raybulk.hbase.reading.api.task_bytes", lambda total: 1)
    for row, columns in {b"a": {b"x": b"1", b"skip": b""}, b"b": {b"x": b"2", b"rare": b"3"}}.items():
        cells = [Cell(row, b"f", name, 1, CellType.PUT, columns[name]) for name in sorted(columns)]
        hfile.write(str(tmp_path / "table" / "f" / row.decode()), b"f", cells)
    (tmp_path / "job.toml").write_text('to = "hbase://zk/t"\nkey = "id"\nfamily = "f"\nexclude = "skip"')
    dataset = raybulk.read_hbase(tmp_path / "table", config=tmp_path / "job.toml").materialize()
    assert dataset.num_blocks() == 2
    assert sorted(dataset.take_all(), key=str) == [
        {"id": "a", "rare": None, "x": "1"},
        {"id": "b", "rare": "3", "x": "2"},
    ]
