"""What each type and spelling of a value becomes, and what makes its row a bad one."""

import struct
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from hashlib import md5

import pyarrow as pa
import pytest

from raybulk.errors import InputError, UsageError
from tests.mapping.in_process import keys, run, stored


def long(number):
    return struct.pack(">q", number)


NOON = datetime(2020, 1, 2, 12)
NOON_MS = 1_577_966_400_000


@pytest.mark.parametrize(
    ("arrow_type", "value", "expected"),
    [
        (pa.string(), "00501", b"00501"),
        (pa.string(), "", b""),
        (pa.large_string(), "é", "é".encode()),
        (pa.string_view(), "x" * 20, b"x" * 20),
        (pa.dictionary(pa.int8(), pa.string()), "a", b"a"),
        (pa.binary(), b"\0\xff", b"\0\xff"),
        (pa.large_binary(), b"\xff", b"\xff"),
        (pa.binary_view(), b"\xff", b"\xff"),
        (pa.binary(2), b"ab", b"ab"),
        (pa.decimal32(5, 1), Decimal("-0.1"), b"\0\0\0\1\xff"),
        (pa.decimal256(50, 0), Decimal(128), b"\0\0\0\0\0\x80"),
        (pa.date32(), date(1969, 12, 31), long(-86_400_000)),
        (pa.date64(), date(1970, 1, 2), long(86_400_000)),
        (pa.timestamp("s"), NOON, long(NOON_MS)),
        (pa.timestamp("ns", "Asia/Tokyo"), NOON, long(NOON_MS)),
    ],
    ids=str,
)
def test_types_with_a_convention(arrow_type, value, expected):
    # The slice starts at an offset, as batches of a file do.
    assert stored(pa.array([value, None, value], arrow_type)[1:]) == [None, expected]


@pytest.mark.parametrize(
    ("arrow_type", "value", "encoding", "expected"),
    [
        (pa.int8(), -2, "byte", b"\xfe"),
        (pa.uint8(), 255, "short", b"\0\xff"),
        (pa.uint16(), 65535, "int", b"\0\0\xff\xff"),
        (pa.uint32(), 2**32 - 1, "long", long(2**32 - 1)),
        (pa.uint64(), 7, "long", long(7)),
        (pa.time32("s"), time(1, 2, 3), "iso", b"01:02:03"),
        (pa.duration("ms"), timedelta(seconds=1.5), "epoch_millis", long(1500)),
        (pa.duration("us"), timedelta(microseconds=2), "epoch_nanos", long(2000)),
        (pa.list_(pa.int8()), [1, None], "json", b"[1,null]"),
        (pa.large_list(pa.string()), ['"\n'], "json", b'["\\"\\n"]'),
        (pa.list_(pa.binary(), 1), [b"\xff"], "json", b'["/w=="]'),
        (pa.map_(pa.int8(), pa.bool_()), [(1, True)], "json", b'{"1":true}'),
        (pa.struct({"at": pa.date32()}), {"at": date(2020, 1, 2)}, "json", b'{"at":"2020-01-02"}'),
    ],
    ids=str,
)
def test_types_without_one_ask_for_an_encoding(arrow_type, value, encoding, expected):
    values = pa.array([value, None, value], arrow_type)[1:]
    with pytest.raises(InputError, match=f"field 'v' of input 0 .* as = \"{encoding}\""):
        stored(values)
    assert stored(values, encoding) == [None, expected]


@pytest.mark.parametrize(
    ("value", "encoding", "cause"),
    [
        ("9223372036854775808", "long", "overflows a long"),
        (2**31, "int", "overflows an int"),
        ("-32769", "short", "overflows a short"),
        (128, "byte", "overflows a byte"),
        (1e30, "long", "overflows a long"),
        (1e300, "long", "overflows a long"),
        ("1e9999", "long", "overflows a long"),
        (float("nan"), "long", "not a number"),
        (float("inf"), "int", "not a number"),
        ("1.5", "long", "not a whole number"),
        (0.5, "int", "not a whole number"),
        ("12abc", "long", "not a number"),
        ("1,5", "double", "decimal_mark"),
        (2**53 + 1, "double", "lose precision"),
        ("9007199254740993", "double", "lose precision"),
        ("1e400", "double", "lose precision"),
        ("1e-400", "double", "lose precision"),
        (0.1234567890123, "float", "lose precision"),
        (1e39, "float", "lose precision"),
        ("16777217", "float", "lose precision"),
        ("9" * 80, "decimal", "76 digits"),
        ("maybe", "boolean", "not true or false"),
        (2, "boolean", "not true or false"),
        ("abc", "hex", "pairs of hex digits"),
        ("a", "base64", "not base64"),
        ("{", "json", "not JSON"),
        ([float("nan")], "json", "JSON cannot hold"),
        (b"\xff", "text", "not UTF-8"),
        (1, "binary", "not text or bytes"),
        (
            NOON.replace(microsecond=1),
            None,
            'lose precision: state a finer unit, such as as = "epoch_micros"',
        ),
        ("2020-01-02T12:00:00.5", "epoch_seconds", "lose precision"),
        ("2300-01-01", "epoch_nanos", "overflows a long"),
        ("03/04/2020", "epoch_millis", "day or the month first"),
        ("2021-02-29", "epoch_millis", "not a valid ISO 8601 time"),
        ("1700000000", "iso", "needs a unit"),
    ],
)
def test_nothing_wraps_or_rounds(value, encoding, cause):
    [found] = stored([value], encoding)
    assert isinstance(found, str)
    assert cause in found


@pytest.mark.parametrize(
    ("text", "encoding", "settings", "expected"),
    [
        (" 42 ", "long", {}, long(42)),
        ("+42.0", "long", {}, long(42)),
        ("1e3", "long", {}, long(1000)),
        ("", "long", {}, None),
        ("1.234,5", "double", {"decimal_mark": ","}, struct.pack(">d", 1234.5)),
        ("1,234", "long", {"decimal_mark": "."}, long(1234)),
        ("2020-01-02 13:00:00+01", "epoch_millis", {}, long(NOON_MS)),
        ("2020-01-02 13:00", "epoch_millis", {"timezone": "Europe/Oslo"}, long(NOON_MS)),
        ("02/01/2020 12", "epoch_millis", {"date_format": "%d/%m/%Y %H"}, long(NOON_MS)),
        ("20200102", "iso", {"date_format": "%Y%m%d"}, b"2020-01-02"),
    ],
)
def test_spellings(text, encoding, settings, expected):
    assert stored([text], encoding, settings) == [expected]


def test_a_time_that_a_clock_change_repeats_is_a_bad_row():
    assert "clock change" in stored(["2020-10-25 02:30"], "epoch_millis", {"timezone": "Europe/Oslo"})[0]


def test_values_of_every_length_and_many_columns_arrive_whole():
    table = {f"c{column:03}": ["x" * (column + row) + "!" for row in range(3)] for column in range(140)}
    expected = {(b"%d" % row, f"f:{name}"): table[name][row].encode() for name in table for row in range(3)}
    assert run({"id": ["0", "1", "2"], **table}).values() == expected


def test_inputs_must_agree_on_an_encoding():
    with pytest.raises(
        InputError, match="'f:v' would be stored as long from input 0 but as text from input 1"
    ):
        run({"id": ["a"], "v": [1]}, {"id": ["b"], "v": ["2"]})
    with pytest.raises(InputError, match="key field 'id' would be stored as text"):
        run({"id": ["1"], "v": [1]}, {"id": [2], "v": [2]})
    both = run(
        {"id": ["a"], "v": [1]}, {"v": ["2"], "id": ["b"]}, {"id": ["c"], "v": [None]}, store_as="long"
    )
    assert both.values() == {(b"a", "f:v"): long(1), (b"b", "f:v"): long(2)}


def test_keys_of_several_parts():
    table = {"a": ["x", "", None, "", "x"], "n": [7, 7, 7, 7, 1000]}
    assert keys(table, "a", {"field": "n", "digits": 3}, key_separator="|") == [
        b"x|007",
        b"|007",
        "the key is null or empty",
        b"|007",
        "'1000' takes 4 bytes, and its width is 3",
    ]
    assert keys({"a": [""]}, {"salt": "md5", "digits": 2}, {"literal": "-"}, "a") == ["the key is empty"]


@pytest.mark.parametrize("given", ["42", 42])
def test_a_salt_hashes_a_named_field_as_the_key_encodes_it_but_unpadded(given):
    def prefix(salt, **part):
        return keys({"n": [given]}, {"salt": "md5", **salt}, {"field": "n", **part})[0][:16]

    assert prefix({"of": "n"}, width=5) == md5(b"42").digest()
    assert prefix({"of": "n"}, encoding="long", descending=True) == md5(long(42)).digest()
    assert prefix({}, width=5) == md5(b"00042").digest()


def test_ordered_and_descending_keys_sort_as_their_numbers():
    numbers = {"n": [-(2**63), -5, -1, 0, 3, 2**63 - 1], "x": [-float("inf"), -1.5, -0.0, 0.0, 1e-300, 9.0]}
    for part in ({"field": "n", "as": "ordered_long"}, {"field": "x", "as": "ordered_double"}):
        ascending, descending = keys(numbers, part), keys(numbers, {**part, "descending": True})
        assert ascending == sorted(set(ascending))
        assert descending == sorted(set(descending), reverse=True)


def test_a_key_past_the_limit_is_a_bad_row():
    outcome = run({"id": ["k" * 32767, "k" * 32768], "v": ["1", "2"]})
    assert [len(cell.row) for cell in outcome.cells] == [32767]
    assert outcome.faults == [(1, "id", "the key takes 32768 bytes, and HBase's limit is 32767")]


@pytest.mark.parametrize(
    ("job", "shape"),
    [
        ({}, lambda values: {"v": values}),
        (
            {"columns": {"f:*": {"qualifier": "q", "field": "v"}}},
            lambda values: {"q": ["v", "v"], "v": values},
        ),
        (
            {"columns": {"f:*": {"map": "m"}}},
            lambda values: {"m": pa.array([{"v": v} for v in values], pa.map_(pa.string(), pa.string()))},
        ),
        (
            {"cell_records": True, "family": None},
            lambda values: {"family": ["f", "f"], "qualifier": ["v", "v"], "value": values},
        ),
    ],
)
def test_a_cell_past_the_limit_is_a_bad_row(job, shape):
    outcome = run({"id": ["a", "b"], **shape(["x" * 977, "x" * 978])}, max_cell_size=1000, **job)
    assert [cell.row for cell in outcome.cells] == [b"a"]
    assert [cause for _, _, cause in outcome.faults] == [
        "the cell takes 1001 bytes, and the limit (max_cell_size) is 1000"
    ]


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ({"key": ()}, "--key"),
        ({"family": None}, "--family"),
        ({"family": "a/b"}, "not a valid family name"),
        ({"family": ".."}, "not a valid family name"),
        ({"columns": {"f:*": "v"}}, r"ends in \*"),
        ({"columns": {"f:v": "id"}}, "2 fields would be stored in column 'f:v'"),
        ({"timezone": "Mars/Olympus"}, "unknown timezone"),
        ({"date_format": "dd/MM/yyyy"}, "not a date format"),
        ({"timestamp": "updated"}, "field:NAME"),
        ({"timestamp": 1_700_000_000_000_000}, "state its unit"),
        ({"timestamp": "1700000000"}, 'unit = "s"'),
        ({"duplicates": "sum"}, "needs numbers"),
        ({"duplicates": "max"}, "needs numbers"),
        ({"key": {"field": "id", "descending": True}}, "descending does not apply"),
        ({"columns": {"f:c": {"value": 300, "as": "byte"}}}, "overflows a byte"),
    ],
)
def test_settings_at_odds(job, message):
    with pytest.raises(UsageError, match=message):
        run({"id": ["a"], "v": ["1"]}, **job)


def test_a_mistyped_field_gets_a_hint():
    with pytest.raises(InputError, match=r"no field 'veiws' \(did you mean 'views'\?\)"):
        run({"id": ["a"], "views": ["1"]}, exclude="veiws")
