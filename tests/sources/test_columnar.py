import csv
import random
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

from raybulk.errors import InputError
from raybulk.sources.fields import select_fields
from tests.sources.reading import batches, plan, rows, write

NESTED = pa.table({"ID": [1, 2], "user": [{"name": "a", "home": {"zip": "00501"}}, None], "n": [1.5, None]})
WRITERS = {"parquet": pq.write_table, "orc": orc.write_table}


@pytest.mark.parametrize("kind", WRITERS)
def test_dotted_paths_and_spellings(tmp_path, kind):
    WRITERS[kind](NESTED, tmp_path / "000000_0")
    assert rows(tmp_path, ["id", "user.home.zip"], others=False) == [
        {"id": 1, "user.home.zip": "00501"},
        {"id": 2, "user.home.zip": None},
    ]
    assert list(rows(tmp_path, ["id", "user.name"])[0]) == ["id", "user.name", "user.home", "n"]
    assert rows(tmp_path, ()) == NESTED.to_pylist()
    with pytest.raises(InputError, match=r"no field 'user.nam' \(did you mean 'user.name'\?\)"):
        plan(tmp_path, ["user.nam"])


def test_a_struct_can_be_named_beside_its_member():
    batch = select_fields(NESTED.to_batches()[0], ["user", "user.name"], others=False, origin="memory")
    assert batch.schema.names == ["user.name", "user"]


def test_one_parquet_file_is_split_in_order(tmp_path):
    pq.write_table(pa.table({"id": range(1000)}), tmp_path / "a.parquet", row_group_size=100)
    size = plan(tmp_path).splits[0].size
    assert len(plan(tmp_path, split=size // 5).splits) == 5
    assert [row["id"] for row in rows(tmp_path, split=size // 5)] == list(range(1000))
    *_, last = batches(tmp_path, split=size // 5)
    assert (
        last.rejects([(7, "id", "is odd")])
        .describe_first()
        .endswith("a.parquet, row 908, field 'id': is odd")
    )


def test_one_orc_file_is_split_in_order(tmp_path):
    orc.write_table(pa.table({"id": [f"{n:050}" for n in range(5000)]}), tmp_path / "a.orc", stripe_size=1024)
    assert len(plan(tmp_path, split=1).splits) > 1
    assert [int(row["id"]) for row in rows(tmp_path, split=1)] == list(range(5000))


@pytest.mark.parametrize(
    "times",
    [
        pa.array([datetime(9999, 12, 31), None], "timestamp[us]"),
        pa.array([1_000_000_001, None], "timestamp[ns]"),
        pa.array([[1_000_000_001], None], pa.list_(pa.field("element", pa.timestamp("ns")))),
        pa.array([{"at": datetime(9999, 12, 31)}, None]),
    ],
)
def test_int96_times_are_exact(tmp_path, times):
    pq.write_table(pa.table({"id": times}), tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    assert [batch.data["id"] for batch in batches(tmp_path)] == [times]


@pytest.mark.parametrize("kind", WRITERS)
def test_damage_is_an_error_naming_the_file(tmp_path, kind):
    path = tmp_path / f"a.{kind}"
    WRITERS[kind](NESTED, path)
    whole, generator, refused = path.read_bytes(), random.Random(1), 0
    with pytest.raises(InputError, match=f"a.{kind}: cannot be read"):
        rows(write(path, whole[:-9]))
    for _ in range(100):
        damaged = bytearray(whole)
        damaged[generator.randrange(len(whole))] ^= 1 << generator.randrange(8)
        try:
            list(batches(write(path, damaged)))
        except InputError as error:
            assert str(error).startswith(str(path)) and str(error).isprintable()
            refused += 1
    assert refused


def test_public_parquet_files(shared_data):
    folder = shared_data / "parquet"
    paths = sorted(folder.glob("*.parquet"))
    assert len(paths) == 14
    [spark] = batches(paths.pop(paths.index(folder / "int96_from_spark.parquet")), ())
    assert spark.data["a"].cast("int64").to_pylist() == [
        *(1704141296123456, 1704070800000000, 253402225200000000, 1735599600000000),
        *(None, 9089380393200000000),
    ]
    for path in paths:
        expected = pq.read_table(path, coerce_int96_timestamp_unit="us")
        found = pa.Table.from_batches(batch.data for batch in batches(path, ()))
        assert found.column_names == expected.column_names
        for ours, theirs in zip(found.columns, expected.columns, strict=True):
            assert ours == theirs or str(ours) == str(theirs)  # NaN equals nothing
    with (folder / "delta_encoding_required_column_expect.csv").open() as file:
        expected = list(csv.reader(file))[1:]
    found = rows(folder / "delta_encoding_required_column.parquet", ())
    assert [[str(value) for value in row.values()] for row in found] == expected
