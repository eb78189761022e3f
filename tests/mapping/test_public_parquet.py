"""Each file from apache/parquet-testing gives its values, or names the column and the encoding it needs."""

import csv
import json
import math
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from raybulk.errors import InputError
from tests.mapping.in_process import run
from tests.sources.reading import batches

_PACKED = {"int32": ">i", "int64": ">q", "float": ">f", "double": ">d"}


@pytest.fixture
def load(shared_data):
    """Most of the files have no unique field, so a row's number is its key."""

    def load(name, **job):
        table = pa.Table.from_batches(
            pa.record_batch(b.data) for b in batches(shared_data / "parquet" / name, ())
        )
        outcome = run(table.append_column("#", pa.array(range(len(table)))), key="#", **job)
        rows = [{} for _ in range(len(table))]
        for cell in outcome.cells:
            rows[int.from_bytes(cell.row)][cell.qualifier.decode()] = cell.value
        return rows, outcome.faults

    return load


def java_bytes(scalar):
    kind, value = str(scalar.type), scalar.as_py()
    if kind in _PACKED:
        return struct.pack(_PACKED[kind], value)
    if kind.startswith("timestamp"):
        return struct.pack(">q", scalar.cast(pa.timestamp("ms")).value)
    if kind.startswith("decimal"):
        unscaled = int(value.scaleb(scalar.type.scale))
        return struct.pack(">i", scalar.type.scale) + unscaled.to_bytes(unscaled.bit_length() // 8 + 1)
    return (b"\xff" if value else b"\0") if kind == "bool" else value


PLAIN = [
    "alltypes_dictionary.parquet",
    "alltypes_plain.parquet",
    "binary.parquet",
    "fixed_length_decimal.parquet",
    "hadoop_lz4_compressed.parquet",
    "int64_decimal.parquet",
    "single_nan.parquet",
]
NESTED = {
    "list_columns.parquet": ("int64_list", [[1, 2, 3], [None, 1], [4]]),
    "nested_lists.snappy.parquet": (
        "a",
        [
            [[["a", "b"], ["c"]], [None, ["d"]]],
            [[["a", "b"], ["c", "d"]], [None, ["e"]]],
            [[["a", "b"], ["c", "d"], ["e"]], [None, ["f"]]],
        ],
    ),
    "nested_maps.snappy.parquet": (
        "a",
        [
            {"a": {"1": True, "2": False}},
            {"b": {"1": True}},
            {"c": None},
            {"d": {}},
            {"e": {"1": True}},
            {"f": {"3": True, "4": False, "5": True}},
        ],
    ),
    "nulls.snappy.parquet": ("b_struct", [{"b_c_int": None}] * 8),
}
DELTA, HALVES, INT96 = (
    f"{name}.parquet"
    for name in ("delta_encoding_required_column", "float16_nonzeros_and_nans", "int96_from_spark")
)


def test_every_file_is_covered(shared_data):
    found = {path.name for path in (shared_data / "parquet").glob("*.parquet")}
    assert found == {*PLAIN, *NESTED, DELTA, HALVES, INT96}


@pytest.mark.parametrize("name", PLAIN)
def test_types_with_a_convention(name, load, shared_data):
    table = pq.read_table(shared_data / "parquet" / name)
    expected = [
        {field: java_bytes(table[field][row]) for field in table.column_names if table[field][row].is_valid}
        for row in range(len(table))
    ]
    assert load(name) == (expected, [])


def test_the_file_with_an_expected_csv(load, shared_data):
    with (shared_data / "parquet" / "delta_encoding_required_column_expect.csv").open(newline="") as file:
        expected = list(csv.reader(file))[1:]
    fields = pq.read_schema(shared_data / "parquet" / DELTA).names
    rows, _ = load(DELTA, store_as="text")
    assert [[row[field].decode() for field in fields] for row in rows] == expected
    assert load(DELTA)[0][0]["c_customer_sk:"] == struct.pack(">i", 105)


@pytest.mark.parametrize("name", NESTED)
def test_nested_values_ask_for_json(name, load):
    field, expected = NESTED[name]
    with pytest.raises(InputError, match=f"field '{field}' .* as = \"json\""):
        load(name)
    assert [json.loads(row[field]) for row in load(name, store_as="json")[0]] == expected


def test_half_floats_ask_for_float(load):
    with pytest.raises(InputError, match=r"field 'x' .* as = \"float\""):
        load(HALVES)
    null, *rows = load(HALVES, store_as="float")[0]
    numbers = [struct.unpack(">f", row["x"])[0] for row in rows]
    assert null == {}
    assert math.isnan(numbers.pop(2))
    assert list(map(repr, numbers)) == ["1.0", "-2.0", "0.0", "-1.0", "-0.0", "2.0"]


def test_sparks_microseconds_ask_for_a_finer_unit(load):
    [(row, field, cause)] = load(INT96)[1]
    assert (row, field) == (0, "a")
    assert 'as = "epoch_micros"' in cause
    micros = [
        1704141296123456,
        1704070800000000,
        253402225200000000,
        1735599600000000,
        None,
        9089380393200000000,
    ]
    expected = [{"a": struct.pack(">q", count)} if count else {} for count in micros]
    assert load(INT96, store_as="epoch_micros") == (expected, [])
