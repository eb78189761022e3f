"""What is settled, or refused, with no cluster."""

import json
import socket
import struct
import threading
import time
import zlib

import pyarrow as pa
import pytest

from raybulk._native import Records
from raybulk.cassandra.access import TableUrl
from raybulk.cassandra.ring import HIGHEST, Node, Ring, without
from raybulk.cassandra.stream import session_with
from raybulk.errors import ClusterError, InputError, UsageError
from raybulk.job.job import make_job
from raybulk.targets import target_for

TABLE = "CREATE TABLE t (k int, c int, v text, PRIMARY KEY (k, c))"


def row_format(create_table=TABLE, **settings):
    return target_for(make_job(create_table=create_table, **settings), int(time.time() * 1000)).format


def mapped(data, *arguments, **settings):
    """The causes of the bad rows, and the cells of the good."""
    format, records = row_format(*arguments, **settings), Records()
    faults = format.mapper().add(pa.record_batch(data), "input", records)
    return [cause for _, _, cause in faults], format.preview(records.sort(), {}, 100)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_statements_as_cqlsh_describes_them(tmp_path, encoding):
    text = """/* exported; by hand */ USE "Shop";
        create type if not exists "Shop".money (cents bigint, "Unit" text);  // no tax
        CREATE TABLE Orders (
            "Region" text, day date, id timeuuid, total frozen<money> STATIC,
            note text MASKED WITH system.mask_inner(1, null),
            PRIMARY KEY (("Region", day), id)
        ) WITH ID = 5a1c395e-b41f-11e5-9f22-ba0be0483c18 AND CLUSTERING ORDER BY (id DESC)
            AND comment = 'it''s; fine' AND bloom_filter_fp_chance = 1.0E-4 AND extensions = {}
            AND compression = {'chunk_length_in_kb': '64', 'class': 'LZ4Compressor'}
            AND default_time_to_live = 60;
        CREATE CUSTOM INDEX ON orders (note) USING 'sai';"""
    (path := tmp_path / "create table.cql").write_text(text, encoding, newline="\r\n")
    rows = row_format(path).rows
    assert (str(rows.table), rows.ttl) == ("Shop.orders", 60)
    assert list(rows.table.columns) == ["Region", "day", "id", "total", "note"]
    assert rows.table.clustering[0].descending
    assert rows.table.file_options() == {"chunk_size": 65536, "index_interval": 128, "filter_chance": 0.0001}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"create_table": "CREATE TABLE t (k int)"}, "one PRIMARY KEY"),
        ({"create_table": "CREATE TABLE t (k int, PRIMARY KEY (id))"}, "names 'id'"),
        ({"create_table": "CREATE TABLE t (k txt PRIMARY KEY)"}, "did you mean 'text'"),
        ({"create_table": "CREATE TABLE t (k int PRIMARY KEY"}, "expected ,, found the end"),
        ({"create_table": 'CREATE TABLE "../t" (k int PRIMARY KEY)'}, "not a valid keyspace or table name"),
        ({"create_table": f"{TABLE}; DROP TABLE t"}, "expected CREATE"),
        ({"create_table": "CREATE TYPE a (b a); CREATE TABLE s.t (k a PRIMARY KEY)"}, "holds itself"),
        ({"create_table": "missing.cql"}, "cannot read 'missing.cql'"),
        ({"to": "cassandra://user:secret@127.0.0.1/ks.t"}, "^a cassandra:// URL takes no user"),
        ({"to": "cassandra://127.0.0.1/t"}, "not of the form"),
        ({"family": "f"}, "family does not apply"),
        ({"replace": True}, "replace applies to HBase"),
        ({"key": "v"}, r"primary key of t is \(k, c\)"),
        ({"columns": "vv=x"}, "no column 'vv'"),
        ({"operation": "delete_family"}, "Cassandra has no delete_family"),
        ({"timestamp": 1_790_000_000_000}, "looks like seconds or milliseconds"),
        ({"timestamp": 1_790_000_000 * 10**9}, "far in the future"),
        ({"ttl": "7300d"}, "ends after 2038"),
        ({"ttl": "1500ms"}, "whole seconds"),
    ],
)
def test_unfit_settings_are_refused(settings, message):
    with pytest.raises(UsageError, match=message):
        row_format(**settings)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("int", "1.5"),
        ("int", 2**31),
        ("ascii", "é"),
        ("text", b"\xff"),
        ("blob", "cafe"),
        ("boolean", "maybe"),
        ("float", "1e39"),
        ("date", "2027-01-04T10:00:00"),
        ("timestamp", "2027-01-04T10:00:00.000001"),
        ("time", "25:00:00"),
        ("duration", "1 fortnight"),
        ("inet", "localhost"),
        ("uuid", "1234"),
        ("list<int>", "[1, null]"),
        ("map<int, int>", "{1: 2, 1: 3}"),
        ("tuple<int, int>", "(1)"),
        ("vector<float, 3>", [1.0, 2.0]),
    ],
)
def test_a_value_that_does_not_fit_names_its_column_and_type(kind, value):
    [cause], cells = mapped({"k": [1], "v": [value]}, f"CREATE TABLE t (k int PRIMARY KEY, v {kind})")
    assert cause.startswith(f'column "v" ({kind}): ')
    assert not cells


def test_keys_must_be_there_and_within_the_limit():
    data = {"k": ["", None, "k" * 65536, "k", "k" * 65535], "c": ["c", "c", "c", "c" * 65536, "c" * 65535]}
    causes, cells = mapped(data, "CREATE TABLE t (k text, c text, PRIMARY KEY (k, c))")
    ends = ["cannot be empty", "cannot be null", "the limit is 65535", "the limit is 65535"]
    assert all(cause.endswith(end) for cause, end in zip(causes, ends, strict=True))
    assert len(cells) == 1


def test_a_field_with_no_column_is_not_dropped_in_silence():
    data = {"k": [1], "c": [2], "vv": ["x"]}
    with pytest.raises(InputError, match=r"field 'vv' fills no column of t \(did you mean 'v'"):
        mapped(data)
    assert mapped(data, exclude="vv")[1][0]["type"] == "Row"
    assert mapped(data, columns="v=vv", key="k")[1][0]["value"] == "x"


@pytest.mark.parametrize("timestamp", ["2026-01-01T00:00:00Z", {"value": 1767225600, "unit": "s"}])
def test_timestamps_are_microseconds(timestamp):
    [cell] = mapped({"k": [1], "c": [2]}, timestamp=timestamp, ttl="2h")[1]
    assert json.dumps([cell["timestamp"], cell["ttl"]]) == "[1767225600000000, 7200]"


def test_urls_list_contact_nodes():
    assert TableUrl.parse("cassandra://a,[::1]:9043/ks.t") == TableUrl(
        (("a", 9043), ("::1", 9043)), "ks", "t"
    )


def test_a_ring_wraps_and_a_node_owns_its_own_token():
    a, b = frozenset("a"), frozenset("b")
    ring = Ring.of({-10: a, 0: b, 10: b})
    assert ring.ends == (-10, 10, HIGHEST)
    assert ring.shares(-10, 11) == {"a": [(-11, -10), (10, 11)], "b": [(-10, 10)]}
    assert without([(0, 10), (20, 30)], [(5, 25)]) == [(0, 5), (25, 30)]


def test_an_unknown_streaming_version_points_to_sstableloader():
    def answer():
        with server.accept()[0] as connection:
            connection.recv(100)
            versions = struct.pack(">ii", 14, 13)
            connection.sendall(versions + zlib.crc32(b"\xfa\x2d\x55\xca" + versions).to_bytes(4))

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer, daemon=True).start()
        node = Node("id", *server.getsockname(), "dc", "rack", "5.0.9")
        with pytest.raises(ClusterError, match=r"version 14.*sstableloader"), session_with(node, None):
            pass
