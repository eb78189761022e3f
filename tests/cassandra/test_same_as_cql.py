"""Every route into a table gives what the same rows give when Cassandra itself inserts them."""

import random
from dataclasses import dataclass, field
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cassandra.concurrent import execute_concurrent

import raybulk
from raybulk.cassandra.read_back import RawHandler
from tests.cassandra.values import EVERY, KEYABLE, USER_TYPES, same, text

NOW = 1_790_000_000_000_000
ROUTES = ["whole", "sections", "import", "direct"]


@dataclass
class Case:
    """`rows` map a column to its (text, literal). `at`, `life` and `op` are time, TTL and operation."""

    columns: dict[str, str]
    key: list[str]
    clustering: list[str]
    rows: list[dict]
    options: str = ""
    settings: dict = field(default_factory=dict)

    def create(self, name):
        columns = "".join(f'"{column}" {kind}, ' for column, kind in self.columns.items())
        primary = ", ".join([f"({', '.join(self.key)})", *self.clustering])
        return f"CREATE TABLE {name} ({columns}indexed int, PRIMARY KEY ({primary})) {self.options}"

    def where(self, row, names):
        return " AND ".join(f"{name} = {row[name][1]}" for name in names)

    def statement(self, name, row):
        using = f"USING TIMESTAMP {row.get('at', NOW)}"
        if operation := row.get("op"):
            names = self.key + self.clustering * (operation == "delete_row")
            return f"DELETE FROM {name} {using} WHERE {self.where(row, names)}"
        given = {f'"{column}"': row[column][1] for column in self.columns if column in row}
        ttl = f" AND TTL {row['life']}" if "life" in row else ""
        return f"INSERT INTO {name} ({', '.join(given)}) VALUES ({', '.join(given.values())}) {using}{ttl}"

    def write(self, path):
        data = {name: [row[name][0] if name in row else None for row in self.rows] for name in self.columns}
        data["at"] = [str(row.get("at", NOW)) for row in self.rows]
        data["life"] = [str(row.get("life", "")) for row in self.rows]
        data["op"] = [row.get("op", "put") for row in self.rows]
        pq.write_table(pa.table({name: pa.array(values, pa.string()) for name, values in data.items()}), path)

    def queries(self, name):
        values = [f'"{column}"' for column in self.columns if column not in self.key + self.clustering]
        times = "".join(f", WRITETIME({column})" for column in values)
        # The loads are seconds apart, and every TTL is a multiple of 10,000.
        simple = [column for column in values if self.columns[column[1:-1]].split()[0] in KEYABLE]
        ttls = "".join(f", (TTL({column}) + 9999) / 10000" for column in simple)
        names = ", ".join(f'"{column}"' for column in self.columns)
        select = f"SELECT {names}{times}{ttls} FROM {name}"
        yield select
        for partition in dict.fromkeys(self.where(row, self.key) for row in self.rows):
            yield f"{select} WHERE {partition}"
            if self.clustering:
                yield from (
                    f"{select} WHERE {partition} ORDER BY {self.clustering[0]} {way}"
                    for way in ("ASC", "DESC")
                )
        whole = [row for row in self.rows if self.clustering and self.clustering[-1] in row]
        for row in whole[:: len(whole) // 40 + 1]:
            partition, first = self.where(row, self.key), self.clustering[0]
            bound = (
                f"({', '.join(self.clustering)}) %s ({', '.join(row[part][1] for part in self.clustering)})"
            )
            yield f"{select} WHERE {self.where(row, self.key + self.clustering)}"
            yield f"{select} WHERE {partition} AND {bound % '>='} ORDER BY {first} ASC LIMIT 3"
            yield f"{select} WHERE {partition} AND {bound % '<'} ORDER BY {first} DESC LIMIT 3"


def number(value):
    return same(value)[0]


def every_type():
    columns = {f"v{nth}": kind for nth, kind in enumerate(EVERY)}
    rows = [
        {"k": number(nth), "at": NOW - nth * 10**12, **({"life": 10_000 * nth} if nth % 2 else {})}
        | {name: EVERY[kind][nth] for name, kind in columns.items() if nth < len(EVERY[kind])}
        for nth in range(12)
    ]
    return Case({"k": "int", **columns}, ["k"], [], rows)


def one_at_a_time(columns):
    usual = {name: KEYABLE[kind][0] for name, kind in columns.items()}
    return [(name, usual | {name: value}) for name, kind in columns.items() for value in KEYABLE[kind]]


def every_clustering():
    """More than 32 columns, as a clustering is written in blocks of that many."""
    columns = {f"{way}{nth}": kind for way in ("up", "down") for nth, kind in enumerate(KEYABLE)}
    order = ", ".join(f"{name} {'ASC' if name.startswith('up') else 'DESC'}" for name in columns)
    rows = [{"k": text(name)[0], **row} for name, row in one_at_a_time(columns)]
    return Case({"k": "text", **columns}, ["k"], list(columns), rows, f"WITH CLUSTERING ORDER BY ({order})")


def every_key():
    """With more than 64 columns, of which rows have none, few, most or all."""
    columns = {f"k{nth}": kind for nth, kind in enumerate(KEYABLE)}
    others = [*(f"c{nth}" for nth in range(66)), "été", "Upper", "a b"]
    chance, rows = random.Random(1), {}
    for nth, (_, row) in enumerate(one_at_a_time(columns)):
        chosen = chance.sample(others, [0, 1, 34, 35, 36, 68, 69][nth % 7])
        rows[str(row)] = row | {name: number(nth) for name in chosen}
    return Case(columns | dict.fromkeys(others, "int"), list(columns), [], list(rows.values()))


def wide_partitions():
    columns = {
        "k": "text",
        "c": "int",
        "s": "text static",
        "ss": "set<int> static",
        "v": "text",
        "l": "list<int>",
    }
    rows = []
    for key, count in (("wide", 400), ("wíde too", 150), ("narrow", 3), ("deleted", 5), ("rewritten", 5)):
        for nth in range(count):
            row = {"k": text(key)[0], "c": number(nth - 20), "v": text(f"{nth:>900}")[0], "l": number([nth])}
            rows.append(row | ({"s": text(key)[0], "ss": number({1, 2})} if key != "wíde too" else {}))
    rows += [
        {"k": text("only static")[0], "s": text("s")[0], "life": 20_000},
        {"k": text("deleted")[0], "op": "delete_partition", "at": NOW + 1},
        {"k": text("rewritten")[0], "op": "delete_partition", "at": NOW + 1},
        {"k": text("rewritten")[0], "c": number(-19), "at": NOW + 2, "life": 0},
        {"k": text("wide")[0], "c": number(7), "op": "delete_row", "at": NOW + 1},
        {"k": text("wide")[0], "c": number(8), "op": "delete_row", "at": NOW - 1},
        {"k": text("wide")[0], "c": number(9), "l": number([5, 6]), "at": NOW + 5, "life": 30_000},
    ]
    options = "WITH CLUSTERING ORDER BY (c DESC) AND default_time_to_live = 50000 AND min_index_interval = 2"
    return Case(columns, ["k"], ["c"], rows, options, {"file_size": 4096})


CASES = {make.__name__: make() for make in (every_type, every_clustering, every_key, wide_partitions)}


def run_all(cql, statements):
    """Values stay bytes, so that -0.0, NaN and a decimal's scale are compared too."""
    with patch.object(cql.session, "client_protocol_handler", RawHandler):
        answers = execute_concurrent(cql.session, [(query, ()) for query in statements], 16)
        return [list(rows) for _, rows in answers]


@pytest.fixture(scope="module")
def loaded(cql, tmp_path_factory):
    """Each case is in a table NAME_ROUTE. Returns what the queries give on the table that CQL filled."""
    folder, keyspace, expected = tmp_path_factory.mktemp("cases"), cql.session.keyspace, {}
    for statement in USER_TYPES:
        cql(statement)
    for name, case in CASES.items():
        for route in ("cql", *ROUTES):
            cql(case.create(f"{name}_{route}"))
        # An index makes the node parse what is streamed.
        cql(f"CREATE INDEX ON {name}_sections (indexed) USING 'sai'")
        run_all(cql, [case.statement(f"{name}_cql", row) for row in case.rows])
        expected[name] = run_all(cql, case.queries(f"{name}_cql"))

        case.write(source := folder / f"{name}.parquet")
        settings = {"timestamp": "field:at", "ttl": "field:life", "operation": "field:op", **case.settings}
        schema = ";".join([*USER_TYPES, case.create(f"{keyspace}.{name}")])
        raybulk.build(source, folder / name, create_table=schema, **settings)
        for route in ("whole", "sections"):
            assert raybulk.commit(folder / name, cql.url(f"{name}_{route}"))["read_back"]["rows"] > 0
        cql.nodetool(
            "import", "--copy-data", "-e", keyspace, f"{name}_import", folder / name / keyspace / name
        )
        raybulk.load(source, cql.url(f"{name}_direct"), mode="direct", **settings)
    return expected


@pytest.fixture(scope="module", params=["as loaded", "compacted"])
def expected(request, cql, loaded):
    if request.param == "compacted":
        cql.nodetool("flush", cql.session.keyspace)
        cql.nodetool("compact", cql.session.keyspace)
    return loaded


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("name", CASES)
def test_reads_return_the_same(cql, expected, name, route):
    assert len(expected[name][0]) >= 12
    queries = list(CASES[name].queries(f"{name}_{route}"))
    for query, found, wanted in zip(queries, run_all(cql, queries), expected[name], strict=True):
        assert found == wanted, query.rpartition(" FROM ")[2]
