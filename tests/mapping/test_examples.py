"""The example jobs in configs/ give a real HBase these rows."""

import struct
import tomllib
from pathlib import Path

import pytest

import raybulk

ROOT = Path(__file__).parents[2]


def long(number):
    return struct.pack(">q", number)


def visit(start, millis, site, page):
    return {start + long(2**63 - 1 - millis): {b"d:site": site, b"d:page": page}}


def product(name, price, sale, added, icon, sizes):
    names = (b"d:name", b"d:price", b"d:sale", b"d:added", b"d:icon", b"d:sizes", b"d:source")
    return dict(zip(names, (name, price, sale, long(added), icon, sizes, b"catalogue"), strict=True))


def totals(orders, revenue, largest, day):
    return {
        b"t:orders": long(orders),
        b"t:revenue": long(revenue),
        b"t:largest": long(largest),
        b"t:first_day": day,
    }


EXAMPLES = {
    # "u17".hashCode() is 114011, and "u4".hashCode() is 3679.
    "keys": visit(b"11:u17   ", 1798859046000, b"example.org", b"/cart")
    | visit(b"11:u17   ", 1798859045000, b"example.org", b"/home")
    | visit(b"79:u4    ", 1798934400000, b"example.com", b"/home"),
    "values": {
        b"00501": product(
            b"Kettle", struct.pack(">ih", 2, 1990), b"\xff", 1798848000000, b"\xff\0", b"[1, 2]"
        )
        | {b"d:stock": struct.pack(">i", 12), b"m:views": long(70), b"m:likes": long(3)},
        b"00502": product(b"Mug", struct.pack(">ih", 2, 400), b"\0", 1799798400000, b"\0", b"[]"),
    },
    "long_form": {
        b"s1": {b"r:temp": struct.pack(">d", 21), b"r:wind": struct.pack(">d", 3)},
        b"s2": {b"r:temp": struct.pack(">d", -4.25)},
    },
    "changes": {
        b"1": {b"d:email": b"ada@example.com"},
        b"3": {b"d:email": b"cy@example.org", b"d:city": b"Pune"},
    },
    "totals": {b"a": totals(3, 16, 10, b"2027-01-01"), b"b": totals(1, 7, 7, b"2027-01-02")},
    "cell_records": {b"a": {b"d:q": b"five"}, b"b": {b"x:": b"seven"}},
}


@pytest.fixture(autouse=True)
def _in_the_checkout(ray_session, monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name, hbase_url, thrift, table_name):
    raybulk.load(to=f"{hbase_url}/{table_name}", config=f"configs/{name}.toml")
    table = thrift.table(table_name)
    assert dict(table.scan()) == EXAMPLES[name]
    if name == "long_form":
        versions = table.cells(b"s1", b"r:temp", include_timestamp=True)
        assert versions == [(struct.pack(">d", 21), 1700000060000), (struct.pack(">d", 20.5), 1700000000000)]


def test_example_of_several_tables(hbase_url, thrift, table_name):
    stated = tomllib.loads(Path("configs/tables.toml").read_text())["tables"]
    tables = {value: table_name + name for value, name in stated.items()}
    raybulk.load(to=hbase_url, config="configs/tables.toml", tables=tables)
    assert dict(thrift.table(f"{table_name}people").scan()) == {
        b"1": {b"d:name": b"Ada"},
        b"2": {b"d:name": b"Bo"},
    }
    assert dict(thrift.table(f"{table_name}orders").scan()) == {b"1": {b"d:total": b"5"}}
