"""The rules for fields, nulls, duplicates and bad rows, on a real node."""

import json
import uuid
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

import raybulk
from raybulk.errors import ClusterError, InputError, ReadBackError, UsageError

CONFIGS = Path(__file__).parents[2] / "configs"


@pytest.fixture
def csv(tmp_path):
    def write(text):
        path = tmp_path / f"{uuid.uuid4().hex[:6]}.csv"
        path.write_text(text)
        return path

    return write


def test_typed_fields_fill_their_columns(cql):
    cql("CREATE TYPE pair (a int, b text)")
    name, url = cql.table(
        "(id bigint PRIMARY KEY, at timestamp, day date, price decimal, took duration, raw blob, "
        "tags set<text>, counts map<text, int>, pair pair, embedding vector<float, 2>, label text)"
    )
    at = datetime(2027, 1, 4, 10, 0, 0, 5000)
    data = {
        "ID": pa.array([7], pa.int8()),
        "at": [at.replace(tzinfo=UTC)],
        "day": [date(1969, 1, 2)],
        "price": [Decimal("1.50")],
        "took": [timedelta(seconds=2)],
        "raw": [b"\0\xff"],
        "tags": [["b", "a", "b"]],
        "counts": pa.array([[("x", 1)]], pa.map_(pa.string(), pa.int64())),
        "pair": [{"b": "two", "a": 1}],
        "embedding": [[0.5, -1.0]],
    }
    report = raybulk.load(pa.table(data), url, columns={"label": {"value": "fixed"}})
    [row] = cql(f"SELECT id, at, day, price, took, raw, tags, counts, pair, embedding, label FROM {name}")
    assert row[:4] == (7, at, date(1969, 1, 2), Decimal("1.50"))
    assert row[4].nanoseconds == 2 * 10**9
    assert row[5:] == (b"\0\xff", {"a", "b"}, {"x": 1}, (1, "two"), [0.5, -1.0], "fixed")
    assert report.encodings["tags"] == "set<text>"
    assert report["read_back"]["rows"] == 1


@pytest.mark.parametrize("mode", ["files", "direct"])
def test_a_reload_replaces_collections_and_follows_the_null_rule(cql, csv, mode):
    name, url = cql.table("(k int PRIMARY KEY, l list<int>, m map<text, int>, n int)")
    for key in (1, 2, 3):
        cql(f"INSERT INTO {name} (k, l, m, n) VALUES ({key}, [9], {{'old': 9}}, 9) USING TIMESTAMP 5")
    raybulk.load(csv("k,l,m,n\n1,[1],{'new': 1},\n"), url, mode=mode, timestamp=10)
    raybulk.load(
        csv("k,l,n,op\n2,,,put\n3,[3],3,replace\n"), url, mode=mode, nulls="delete", operation="field:op"
    )
    cql(f"UPDATE {name} SET l = l + [2] WHERE k = 1")
    assert sorted(cql(f"SELECT k, l, m, n FROM {name}")) == [
        (1, [1, 2], {"new": 1}, 9),
        (2, None, {"old": 9}, None),
        (3, [3], None, 3),
    ]


@pytest.mark.parametrize("mode", ["files", "direct"])
def test_different_values_of_one_cell_stop_the_load_unless_a_rule_chooses(cql, csv, mode):
    name, url = cql.table("(k text, c int, v text, PRIMARY KEY (k, c))")
    source = csv("k,c,v\nfine,1,x\nfine,1,x\ntwice,1,z\ntwice,1,a\n")
    with pytest.raises(InputError, match=r"""duplicate key \("twice", 1\): column "v" has two different"""):
        raybulk.load(source, url, mode=mode)
    assert not cql(f"SELECT * FROM {name}")
    report = raybulk.load(source, url, mode=mode, duplicates="last")
    assert sorted(cql(f"SELECT k, v FROM {name}")) == [("fine", "x"), ("twice", "a")]
    assert (report.rows_written, report.duplicates) == (2, 1)


def test_a_value_that_does_not_fit_is_a_bad_row_naming_its_column_and_type(cql, csv):
    name, url = cql.table("(k int PRIMARY KEY, small tinyint, id timeuuid)")
    source = csv(f"k,small,id\n1,127,\n2,128,\n3,,{uuid.uuid4()}\n,1,\n")
    with pytest.raises(InputError, match=r'3.*column "small" \(tinyint\).*128'):
        raybulk.load(source, url)
    assert not cql(f"SELECT * FROM {name}")
    report = raybulk.load(source, url, max_errors=3)
    assert report.rows_rejected == 3
    assert cql(f"SELECT k, small FROM {name}") == [(1, 127)]


def test_the_read_back_notices_rows_that_a_deletion_hides(cql, csv):
    name, url = cql.table("(k int PRIMARY KEY, v text)")
    cql(f"INSERT INTO {name} (k, v) VALUES (1, 'newer')")
    assert raybulk.load(csv("k,v\n1,a\n"), url, timestamp=10)["read_back"]["overwritten"] == 1
    cql(f"DELETE FROM {name} WHERE k = 2")
    with pytest.raises(ReadBackError, match=r"row \(2\) is missing"):
        raybulk.load(csv("k,v\n2,a\n"), url, timestamp=10)


def test_views_and_indexes_get_the_rows(cql, csv):
    name, url = cql.table("(k int PRIMARY KEY, v text, w text)")
    cql(f"CREATE INDEX ON {name} (w)")
    raybulk.load(csv("k,v,w\n1,a,x\n"), url)
    assert cql(f"SELECT k FROM {name} WHERE w = 'x'") == [(1,)]
    name, url = cql.table("(k int PRIMARY KEY, v text)")
    cql(
        f"CREATE MATERIALIZED VIEW by_v AS SELECT * FROM {name} "
        "WHERE v IS NOT NULL AND k IS NOT NULL PRIMARY KEY (v, k)"
    )
    raybulk.load(csv("k,v\n1,a\n"), url)
    assert cql("SELECT k FROM by_v WHERE v = 'a'") == [(1,)]
    with pytest.raises(ClusterError, match=f"is a materialized view: load its table, {name}"):
        raybulk.load(csv("k,v\n1,a\n"), cql.url("by_v"))


def test_tables_that_cannot_be_loaded_are_refused(cql, csv):
    name, url = cql.table("(k int PRIMARY KEY, hits counter)")
    with pytest.raises(UsageError, match="counter tables cannot be bulk loaded"):
        raybulk.load(csv("k,hits\n1,1\n"), url)
    with pytest.raises(ClusterError, match=f"there is no table .*did you mean '{name}'"):
        raybulk.load(csv("k\n1\n"), url + "x")


def test_the_super_column_example_makes_and_fills_its_table(cql, tmp_path):
    source = tmp_path / "addresses.jsonl"
    source.write_text(json.dumps({"key": "ada", "super_column": "home", "columns": {"zip": "W1"}}))
    job = {
        "to": f"cassandra://127.0.0.1:{cql.port}/contacts.addresses",
        "config": CONFIGS / "cassandra_super_columns.toml",
    }
    cql("DROP KEYSPACE IF EXISTS contacts")
    [cell] = raybulk.load(source, dry_run=True, **job)["preview"]
    assert (cell["key"], cell["clustering"], cell["value"]) == (["ada"], ["home"], '{"zip": "W1"}')
    assert not cql("SELECT * FROM system_schema.keyspaces WHERE keyspace_name = 'contacts'")
    assert raybulk.load(source, **job)["table_created"]
    assert cql("SELECT user, kind, parts FROM contacts.addresses") == [("ada", "home", {"zip": "W1"})]
