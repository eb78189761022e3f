"""What raybulk asks of a cluster through CQL."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from raybulk.cassandra.access import Access
from raybulk.cassandra.cql import CqlType, Tokens
from raybulk.cassandra.ring import Node, Ring
from raybulk.cassandra.table import PARTITIONERS, Column, Table
from raybulk.errors import ClusterError, UsageError, did_you_mean

try:
    from cassandra import DriverException, InvalidRequest, Unauthorized
    from cassandra.auth import PlainTextAuthProvider
    from cassandra.cluster import EXEC_PROFILE_DEFAULT, ExecutionProfile, NoHostAvailable
    from cassandra.cluster import Cluster as Driver
    from cassandra.connection import ConnectionException
    from cassandra.metadata import ReplicationStrategy
    from cassandra.policies import DCAwareRoundRobinPolicy, TokenAwarePolicy
    from cassandra.protocol import ErrorMessage
    from cassandra.query import dict_factory
except ModuleNotFoundError:
    raise UsageError("reaching Cassandra needs its driver: pip install 'raybulk[cassandra]'") from None

DRIVER_ERRORS = (DriverException, NoHostAvailable, ConnectionException, ErrorMessage, OSError)

_REQUEST_SECONDS = 60
_CONNECT_SECONDS = 15
_CHANGING = ("BOOT", "BOOT_REPLACE", "hibernate", "LEAVING", "MOVING", "removing")


class NoTableError(ClusterError):
    pass


@dataclass(frozen=True)
class LiveTable:
    table: Table
    id: uuid.UUID
    has_indexes: bool
    has_views: bool


def explain(error: BaseException) -> str:
    causes = getattr(error, "errors", None) if isinstance(error, NoHostAvailable) else None
    text = "; ".join(f"{host}: {cause}" for host, cause in list(causes.items())[:3]) if causes else str(error)
    return " ".join(text.split()) or type(error).__name__


def open_session(access: Access, *, routed: bool = False) -> Any:
    """`routed` sends each statement to a replica. End it with `session.cluster.shutdown()`."""
    profile = ExecutionProfile(
        load_balancing_policy=TokenAwarePolicy(DCAwareRoundRobinPolicy()),
        request_timeout=_REQUEST_SECONDS,
        row_factory=dict_factory,
    )
    try:
        driver = Driver(
            list(access.url.contacts),
            port=access.url.contacts[0][1],
            protocol_version=4,
            auth_provider=access.credentials and PlainTextAuthProvider(*access.credentials),
            ssl_context=access.client_tls and access.client_tls.context(),
            execution_profiles={EXEC_PROFILE_DEFAULT: profile},
            schema_metadata_enabled=False,
            token_metadata_enabled=routed,
            connect_timeout=_CONNECT_SECONDS,
            control_connection_timeout=_CONNECT_SECONDS,
            monitor_reporting_enabled=False,
        )
        return driver.connect(wait_for_all_pools=True)
    except DRIVER_ERRORS as error:
        cause = explain(error)
        if "authenticat" in cause.lower():
            cause += "; the user and password come from CASSANDRA_USERNAME and CASSANDRA_PASSWORD"
        hosts = ", ".join(f"{host}:{port}" for host, port in access.url.contacts)
        raise ClusterError(f"cannot connect to Cassandra at {hosts}: {cause}") from None


@contextmanager
def connected(access: Access) -> Iterator[Cluster]:
    session = open_session(access)
    try:
        yield Cluster(session, access.url.keyspace, access.url.table)
    except DRIVER_ERRORS as error:
        raise ClusterError(f"a request to Cassandra failed: {explain(error)}") from error
    finally:
        session.cluster.shutdown()


def _match(name: str, known: Sequence[str]) -> str | None:
    """As CQL reads a name: as it is if it were quoted, else in lower case."""
    return next((spelling for spelling in (name, name.lower()) if spelling in known), None)


class Cluster:
    def __init__(self, session: Any, keyspace: str, table: str) -> None:
        self.session = session
        self._keyspace, self._table = keyspace, table

    def partitioner(self) -> str:
        partitioner = self._rows("SELECT partitioner FROM system.local")[0]["partitioner"]
        if partitioner not in PARTITIONERS.values():
            raise ClusterError(
                f"raybulk supports Murmur3Partitioner and RandomPartitioner, not {partitioner}"
            )
        return str(partitioner)

    def describe(self) -> LiveTable:
        keyspace = self._keyspace_row()["keyspace_name"]

        def schema(part: str, table: str | None = None) -> list[dict[str, Any]]:
            query = f"SELECT * FROM system_schema.{part} WHERE keyspace_name = %s"
            return (
                self._rows(f"{query} AND table_name = %s", keyspace, table)
                if table
                else self._rows(query, keyspace)
            )

        tables = {row["table_name"]: row for row in schema("tables")}
        views = {row["view_name"]: row["base_table_name"] for row in schema("views")}
        if view := _match(self._table, list(views)):
            raise ClusterError(f"{keyspace}.{view} is a materialized view: load its table, {views[view]}")
        if (name := _match(self._table, list(tables))) is None:
            raise NoTableError(
                f"there is no table {keyspace}.{self._table}{did_you_mean(self._table, tables)}"
            )
        row = tables[name]
        if set(row["flags"] or ()) - {"counter"} != {"compound"}:
            raise ClusterError(f"{keyspace}.{name} has COMPACT STORAGE, which raybulk does not support")
        columns = sorted(schema("columns", name), key=lambda column: column["position"])

        def of_kind(kind: str) -> tuple[Column, ...]:
            return tuple(
                Column(
                    own["column_name"], CqlType.read(Tokens(own["type"])), own["clustering_order"] == "desc"
                )
                for own in columns
                if own["kind"] == kind
            )

        used = _user_types(schema("types"), [column["type"] for column in columns])
        options = {key: row[key] for key in ("bloom_filter_fp_chance", "min_index_interval")}
        options |= {
            "compression": dict(row["compression"]),
            "default_time_to_live": row["default_time_to_live"],
        }
        table = Table(
            keyspace, name, self.partitioner(),
            of_kind("partition_key"), of_kind("clustering"), of_kind("static"), of_kind("regular"),
            used, options,
        )  # fmt: skip
        return LiveTable(table, row["id"], bool(schema("indexes", name)), name in views.values())

    def ring(self) -> Ring:
        """From the system tables: the driver's own ring silently leaves out a node with no CQL address."""
        [local] = self._rows("SELECT * FROM system.local")
        if local["release_version"].split(".")[0] in ("2", "3"):
            raise ClusterError(
                f"raybulk cannot stream to Cassandra {local['release_version']}: use --mode direct"
            )
        local |= {"peer": local["broadcast_address"], "peer_port": local["broadcast_port"]}
        owners = {
            int(token): Node(
                str(row["host_id"]), row["peer"], row["peer_port"],
                row["data_center"], row["rack"], row["release_version"] or local["release_version"],
            )
            for row in (*self._rows("SELECT * FROM system.peers_v2"), local)
            for token in row["tokens"] or ()
        }  # fmt: skip
        options = dict(self._keyspace_row()["replication"])
        described = str(options)
        strategy = ReplicationStrategy.create(options.pop("class"), options)
        replicas = strategy.make_token_replica_map(owners, sorted(owners)) if strategy else {}
        if not replicas or not all(replicas.get(token) for token in owners):
            raise ClusterError(
                f"the keyspace {self._keyspace} has no replicas that raybulk can find: {described}"
            )
        return Ring.of({token: frozenset(nodes) for token, nodes in replicas.items()})

    def changing_nodes(self) -> list[str] | None:
        """Those that are joining, leaving or moving. None if the node (4.0) or the user's rights hide it."""
        try:
            rows = self._rows("SELECT address, port, status_with_port FROM system_views.gossip_info")
        except (InvalidRequest, Unauthorized):
            return None
        states = [(row, (row["status_with_port"] or "").split(",")[0]) for row in rows]
        return [f"{row['address']}:{row['port']} ({state})" for row, state in states if state in _CHANGING]

    def create(self, keyspace: str, statements: Sequence[Sequence[str]]) -> None:
        """Runs each (kind, statement). Names that state no keyspace are in `keyspace`."""
        for kind, statement in statements:
            if kind != "keyspace" and self.session.keyspace != keyspace:
                self.session.set_keyspace(keyspace)
            self.session.execute(statement)
            # Raises unless all nodes come to agree on the schema.
            self.session.cluster.refresh_keyspace_metadata(keyspace)

    def _keyspace_row(self) -> dict[str, Any]:
        rows = {row["keyspace_name"]: row for row in self._rows("SELECT * FROM system_schema.keyspaces")}
        if (name := _match(self._keyspace, list(rows))) is None:
            raise NoTableError(f"there is no keyspace {self._keyspace}{did_you_mean(self._keyspace, rows)}")
        return rows[name]

    def _rows(self, query: str, *values: str) -> list[dict[str, Any]]:
        # Each node has system tables of its own, so all answers must come from one.
        host = self.session.cluster.get_control_connection_host()
        return list(self.session.execute(query, values, host=host))


def _user_types(rows: Sequence[dict[str, Any]], wanted: list[str]) -> dict[str, list[tuple[str, CqlType]]]:
    """Only those that the columns use: another may hold a type that raybulk refuses."""
    by_name, used = {row["type_name"]: row for row in rows}, {}
    kinds = [CqlType.read(Tokens(text)) for text in wanted]
    for kind in kinds:
        kinds += kind.arguments
        if row := by_name.pop(kind.name, None):
            types = [CqlType.read(Tokens(text)) for text in row["field_types"]]
            used[kind.name] = list(zip(row["field_names"], types, strict=True))
            kinds += types
    return used
