"""Columns, timestamps, deletes, nulls and duplicates, as the cells that they write."""

import struct
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from raybulk._native import Sorted, printable
from raybulk.errors import InputError
from tests.mapping.in_process import NOW, format_of, map_blocks, run

LONG_FORM = {"columns": {"f:*": {"qualifier": "q", "field": "v"}}}


def test_families_constants_and_excluded_fields():
    columns = {"a:": "x", "z:n\\x41": "x", "source": {"value": "web"}}
    outcome = run({"id": ["k"], "x": ["1"], "y": ["2"], "debug": ["3"]}, columns=columns, exclude="debug")
    assert outcome.values() == {
        (b"k", "a:"): b"1",
        (b"k", "f:source"): b"web",
        (b"k", "f:y"): b"2",
        (b"k", "z:nA"): b"1",
    }


@pytest.mark.parametrize(
    "entries",
    [
        pa.array([{"b": "1", "a": "2", "c": None}, None], pa.map_(pa.string(), pa.string())),
        pa.array([{"b": "1", "a": "2", "c": None}, None]),
        pa.array(['{"b": 1, "a": "2", "c": null}', ""]),
    ],
    ids=["map", "struct", "json"],
)
def test_entries_become_cells(entries):
    outcome = run({"id": ["k", "l"], "m": entries}, columns={"f:m_*": {"map": "m", "as": "byte"}})
    assert outcome.values() == {(b"k", "f:m_a"): b"\2", (b"k", "f:m_b"): b"\1"}
    assert outcome.counts["rows_without_cells"] == 1


@pytest.mark.parametrize(
    ("nulls", "cells"),
    [("skip", []), ("delete", [("k", "f:v", NOW, "DELETE_COLUMN")]), ("empty", [("k", "f:v", NOW, "")])],
)
def test_nulls(nulls, cells):
    outcome = run({"id": ["k"], "v": pa.array([None], pa.int64())}, nulls=nulls)
    assert (outcome.brief(), outcome.counts["nulls"]) == (cells, 1)


@pytest.mark.parametrize(
    ("given", "settings", "expected"),
    [
        ("1700000000123", {}, 1_700_000_000_123),
        (b"1700000000123", {}, 1_700_000_000_123),
        (1_700_000_000, {"unit": "s"}, 1_700_000_000_000),
        ("1700000000123999", {"unit": "us"}, 1_700_000_000_123),
        ("2023-11-14T22:13:20Z", {}, 1_700_000_000_000),
        (datetime(2023, 11, 14, 22, 13, 20, 999), {}, 1_700_000_000_000),
        ("14.11.2023", {"format": "%d.%m.%Y"}, 1_699_920_000_000),
        (1_700_000_000_123_999, {}, "state the timestamp's unit"),
        ("1700000000", {}, "may count seconds"),
        ("1700000000", {"unit": "ms"}, 1_700_000_000),
        (2**63 - 1, {"unit": "ms"}, "too late"),
        ("-1", {}, "before 1970"),
        ("", {}, "null or empty"),
    ],
)
def test_timestamps_from_a_field(given, settings, expected):
    outcome = run({"id": ["k"], "at": [given], "v": ["1"]}, timestamp={"field": "at", **settings})
    if isinstance(expected, int):
        assert outcome.brief() == [("k", "f:v", expected, "1")]
    else:
        assert expected in outcome.faults[0][2]


def test_a_columns_ttl_outranks_its_rows():
    table = {"id": ["k", "l"], "life": ["60", ""], "a": ["1", "1"], "b": ["2", "2"]}
    outcome = run(table, ttl="field:life", columns={"f:b": {"ttl": "2s"}})
    minute, seconds = (b"\0\x09\x08" + struct.pack(">q", millis) for millis in (60_000, 2000))
    assert [cell.tags for cell in outcome.cells] == [minute, seconds, b"", seconds]


@pytest.mark.parametrize(
    ("operation", "cells"),
    [
        ("delete_version", [("f:v", 9, "DELETE")]),
        ("delete_column", [("f:v", 9, "DELETE_COLUMN")]),
        ("delete_family", [("f:", 9, "DELETE_FAMILY")]),
        ("delete_row", [("f:", 9, "DELETE_FAMILY"), ("g:", 9, "DELETE_FAMILY")]),
        ("replace_family", [("f:", 8, "DELETE_FAMILY"), ("f:v", 9, "1")]),
        ("replace_row", [("f:", 8, "DELETE_FAMILY"), ("f:v", 9, "1"), ("g:", 8, "DELETE_FAMILY")]),
    ],
)
@pytest.mark.parametrize("form", [{"exclude": "q"}, LONG_FORM], ids=["wide", "long"])
def test_operations(operation, cells, form):
    table, job = {"id": ["k"], "q": ["v"], "v": ["1"]}, {"timestamp": 9, "table_families": ["g"], **form}
    by_setting = run(table, operation=operation, **job)
    by_field = run({**table, "op": ["X"]}, operation={"field": "op", "codes": {"x": operation}}, **job)
    assert by_setting.brief() == by_field.brief() == [("k", *cell) for cell in cells]


def test_a_replaced_row_may_have_an_empty_qualifier():
    outcome = run({"id": ["k"], "v": ["1"]}, columns={"f:": "v"}, operation="replace_row", timestamp=9)
    assert outcome.brief() == [("k", "f:", 9, "1"), ("k", "f:", 8, "DELETE_FAMILY")]


def test_a_delete_needs_no_valid_values():
    table = {"id": ["a", "b", "c"], "op": ["delete", "put", "upsert"], "v": ["?", "?", "1"]}
    outcome = run(table, operation="field:op", store_as="long")
    assert outcome.brief() == [("a", "f:", NOW, "DELETE_FAMILY")]
    assert [(row, field) for row, field, _ in outcome.faults] == [(1, "v"), (2, "op")]


def test_different_values_fail_and_copies_collapse():
    with pytest.raises(
        InputError, match="duplicate key 'k': column 'f:v' has two different values, '1' and '2'"
    ):
        run({"id": ["k", "k"], "v": ["1", "2"]})
    outcome = run({"id": ["k"] * 3, "v": ["1", "1", None], "w": [None, None, "2"]})
    assert outcome.values() == {(b"k", "f:v"): b"1", (b"k", "f:w"): b"2"}
    assert (outcome.counts["duplicates"], outcome.counts["rows_superseded"]) == (1, 1)


@pytest.mark.parametrize(
    ("rule", "kept"),
    [("first", b"a"), ("last", b"c"), ("greatest:n", b"b"), ("least:n", b"c"), ("last:n", b"b")],
)
def test_rules_that_choose(rule, kept):
    table = {"id": ["k"] * 3, "n": ["9", "10", "-1.5"], "v": ["a", "b", "c"]}
    assert run(table, duplicates=rule).values()[b"k", "f:v"] == kept


def test_a_tie_in_the_ordering_field_fails():
    with pytest.raises(InputError, match="the same in both rows"):
        run({"id": ["k", "k"], "n": [1, 1], "v": ["a", "b"]}, duplicates="greatest:n")


def test_a_put_and_a_delete_at_one_time_need_a_rule():
    table, job = (
        {"id": ["k", "k"], "op": ["delete", "put"], "v": ["", "1"]},
        {"operation": "field:op", "timestamp": 9},
    )
    with pytest.raises(InputError, match="is written, and its row deleted"):
        run(table, **job)
    assert run(table, duplicates="last", **job).brief() == [
        ("k", "f:", 8, "DELETE_FAMILY"),
        ("k", "f:v", 9, "1"),
    ]
    assert run(table, duplicates="first", **job).brief() == [("k", "f:", 9, "DELETE_FAMILY")]


@pytest.mark.parametrize(
    ("encoding", "packed"),
    [
        ("long", lambda n: struct.pack(">q", n)),
        ("short", lambda n: struct.pack(">h", n)),
        ("double", lambda n: struct.pack(">d", n)),
        ("float", lambda n: struct.pack(">f", n)),
        ("decimal", lambda n: struct.pack(">ib", 0, n)),
    ],
)
def test_sum_min_and_max(encoding, packed):
    columns = {f"f:{rule}": {"field": "v", "as": encoding, "keep": rule} for rule in ("sum", "min", "max")}
    outcome = run({"id": ["k"] * 5, "v": ["10", "-3", "", "9", "10"]}, columns=columns, block_rows=2)
    assert outcome.values() == {
        (b"k", "f:sum"): packed(26),
        (b"k", "f:min"): packed(-3),
        (b"k", "f:max"): packed(10),
    }


def test_sums_are_exact_or_fail():
    cents = run({"id": ["k"] * 2, "v": [Decimal("0.10"), Decimal("0.20")]}, duplicates="sum")
    assert cents.values() == {(b"k", "f:v"): struct.pack(">ib", 2, 30)}
    with pytest.raises(InputError, match="column 'f:v' has a sum that overflows"):
        run({"id": ["k"] * 2, "v": [2**62, 2**62]}, duplicates="sum")


def test_cell_records_are_written_as_given():
    records = {
        "id": ["k"] * 4,
        "family": ["old", "old", "old", "g"],
        "qualifier": ["q", "q", "", "q"],
        "timestamp": [5, 5, 3, 2**62],
        "type": ["Put", "Delete", "DeleteFamilyVersion", "put"],
        "value": ["1", None, None, "2"],
    }
    assert run(records, family=None, cell_records=True, rename_families="old=f").brief() == [
        ("k", "f:", 3, "DELETE_FAMILY_VERSION"),
        ("k", "f:q", 5, "DELETE"),
        ("k", "f:q", 5, "1"),
        ("k", "g:q", 2**62, "2"),
    ]


@pytest.mark.parametrize(
    ("tags", "cause"), [(b"\0\2\2x", "visibility"), (b"\0\1\5", "MOB"), (b"\0\5a", "not HBase's tags")]
)
def test_tags_that_cannot_be_carried_are_refused(tags, cause):
    records = {"id": ["k"], "family": ["f"], "qualifier": ["q"], "value": ["1"], "tags": [tags]}
    assert cause in run(records, family=None, cell_records=True).faults[0][2]


@pytest.mark.parametrize("form", [{}, LONG_FORM], ids=["wide", "long"])
def test_files_end_between_rows_at_splits_and_when_full(form):
    table = {"id": [f"{n // 2:02}" for n in range(40)], "q": ["a", "b"] * 20, "v": ["x" * 500] * 40}
    outcome = run(table, duplicates="last", splits=[b"03"], file_size=3000, windows=7, **form)
    ranges = [(int(file.first_key), int(file.last_key)) for file in outcome.files]
    assert [row for first, last in ranges for row in range(first, last + 1)] == list(range(20))
    assert ranges[0] == (0, 2)
    assert len(ranges) > 3
    assert outcome.cells == run(table, duplicates="last", **form).cells


def test_one_long_row_is_not_held_as_one_key():
    table = {"id": ["k"] * 5000, "q": [f"{n * 7919 % 5000:04}" for n in range(5000)], "v": ["1"] * 5000}
    runs, *_ = map_blocks(format_of(**LONG_FORM), [table], None)
    assert len(Sorted.merge(runs)) > 4500
    assert [cell.qualifier for cell in run(table, windows=9, **LONG_FORM).cells] == [
        b"%04d" % n for n in range(5000)
    ]


def test_a_preview_and_the_pinned_job_agree_with_the_load():
    table = {"id": [7], "n": [1], "m": [{"a": 1.5}], "a*": ["x"], "q": ["x"], "v": [True]}
    job = {"columns": {"g:m_*": {"map": "m"}, "h:*": {"qualifier": "q", "field": "v"}}}
    cells, loaded = format_of(**job), run(table, **job)
    runs, facts, *_ = map_blocks(cells, [table], None)
    preview = sorted(cells.preview(Sorted.merge(runs), facts, 10), key=lambda cell: cell["family"])
    assert [cell["value"] for cell in preview] == [printable(cell.value) for cell in loaded.cells]
    assert [cell["encoding"] for cell in preview] == ["text", "long", "double", "boolean"]
    pinned = cells.pinned(facts)
    assert pinned["key"] == [{"field": "id", "as": "long"}]
    assert run({**table, "id": ["7"], "n": ["1"]}, **pinned).cells == loaded.cells


def test_a_column_deleted_and_then_written_loses_its_older_versions():
    table = {"id": ["k", "k"], "v": [None, "1"]}
    outcome = run(table, nulls="delete", duplicates="last", timestamp=9)
    assert outcome.brief() == [("k", "f:v", 9, "1"), ("k", "f:v", 8, "DELETE_COLUMN")]


def test_in_long_form_a_put_cannot_outlive_its_rows_delete():
    table = {"id": ["k", "k"], "op": ["delete", "put"], "q": ["", "a"], "v": ["", "1"]}
    with pytest.raises(InputError, match="give the delete an earlier timestamp"):
        run(table, operation="field:op", duplicates="last", **LONG_FORM)
