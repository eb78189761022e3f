"""Finds the active master and the server of hbase:meta, through ZooKeeper or through HBase's own servers."""

from __future__ import annotations

import logging
from dataclasses import dataclass

from google.protobuf.message import DecodeError

from raybulk.errors import ClusterError, UsageError
from raybulk.hbase.model import Server
from raybulk.hbase.rpc import hbase_pb2 as pb
from raybulk.hbase.rpc.connection import REGISTRY, Call
from raybulk.hbase.rpc.convert import to_server
from raybulk.hbase.rpc.errors import TransientError, UnreachableError
from raybulk.hbase.rpc.pool import Pool
from raybulk.hbase.rpc.wire import CONNECT_SECONDS
from raybulk.hbase.site import Site
from raybulk.hbase.url import Address, TableUrl, parse_hosts

# kazoo logs every failed attempt; the one error that we raise says the same.
_SILENT = logging.Logger("raybulk.zookeeper", logging.CRITICAL + 1)
_MAGIC = b"PBUF"


@dataclass(frozen=True)
class Locations:
    """Either is None while the cluster starts or fails over."""

    master: Server | None
    meta: Server | None


@dataclass(frozen=True)
class ZooKeeperRegistry:
    quorum: tuple[Server, ...]
    znode: str

    def locate(self, _: Pool) -> Locations:
        from kazoo.client import KazooClient
        from kazoo.exceptions import KazooException, NoAuthError, NoNodeError
        from kazoo.handlers.threading import KazooTimeoutError

        def read(name: str) -> Server | None:
            try:
                return _parse_znode(client.get_async(f"{self.znode}/{name}").get(timeout=CONNECT_SECONDS)[0])
            except NoNodeError:
                return None

        hosts = ",".join(map(str, self.quorum))
        # The session timeout is also what kazoo shares out among the hosts to connect.
        client = KazooClient(
            hosts, timeout=CONNECT_SECONDS, connection_retry={"max_tries": 1}, logger=_SILENT
        )
        try:
            client.start(CONNECT_SECONDS + 0.5)
            found = Locations(read("master"), read("meta-region-server"))
            if not found.meta and not client.exists(f"{self.znode}/hbaseid"):
                raise ClusterError(
                    f"ZooKeeper at {hosts} has no HBase under {self.znode}; name its znode with ?znode="
                )
            return found
        except NoAuthError:
            raise ClusterError(
                f"ZooKeeper at {hosts} does not let us read {self.znode}; name HBase's masters in the URL, "
                "with ?registry=rpc"
            ) from None
        except DecodeError:
            raise ClusterError(f"{self.znode} in ZooKeeper at {hosts} was not written by HBase 2") from None
        except (KazooException, KazooTimeoutError):
            raise UnreachableError(f"cannot reach ZooKeeper at {hosts}") from None
        finally:
            client.stop()
            client.close()


@dataclass(frozen=True)
class RpcRegistry:
    servers: tuple[Server, ...]

    def locate(self, pool: Pool) -> Locations:
        failures = []
        for server in self.servers:
            try:
                return self._ask(pool, server)
            except TransientError as error:
                failures.append(str(error))
        raise UnreachableError("; ".join(failures))

    @staticmethod
    def _ask(pool: Pool, server: Server) -> Locations:
        master, _ = pool.call(
            server, Call(REGISTRY, "GetActiveMaster", pb.Empty(), pb.ServerAt, timeout=CONNECT_SECONDS)
        )
        meta, _ = pool.call(
            server,
            Call(REGISTRY, "GetMetaRegionLocations", pb.Empty(), pb.MetaLocations, timeout=CONNECT_SECONDS),
        )
        primaries = (to_server(location.server) for location in meta.replicas if not location.region.replica)
        return Locations(to_server(master.server), next(primaries, None))


def choose_registry(url: TableUrl, site: Site) -> ZooKeeperRegistry | RpcRegistry:
    """Hosts in the URL are ZooKeeper's unless it says otherwise. Without any, hbase-site.xml decides."""
    java_class = "" if url.hosts else site.get("hbase.client.registry.impl", "")
    in_site = "rpc" if java_class.endswith(("RpcConnectionRegistry", "MasterRegistry")) else "zookeeper"
    if (url.registry or in_site) == "rpc":
        hosts = url.hosts or _site_hosts(url, site, "hbase.client.bootstrap.servers", "hbase.masters")
        return RpcRegistry(_with_port(hosts, site.number("hbase.master.port", 16000)))
    hosts = url.hosts or _site_hosts(url, site, "hbase.client.zookeeper.quorum", "hbase.zookeeper.quorum")
    port = site.number("hbase.zookeeper.property.clientPort", 2181)
    if not url.hosts and "hbase.client.zookeeper.quorum" in site:
        port = site.number("hbase.client.zookeeper.property.clientPort", port)
    znode = url.znode or site.get("zookeeper.znode.parent", "/hbase")
    return ZooKeeperRegistry(_with_port(hosts, port), "/" + znode.strip("/"))


def _site_hosts(url: TableUrl, site: Site, *keys: str) -> tuple[Address, ...]:
    for key in keys:
        # Unlike in a URL, a host here does not share its neighbour's port.
        if hosts := tuple(host for entry in site.get(key, "").split(",") for host in parse_hosts(entry)):
            return hosts
    raise UsageError(
        f"no cluster is named for the table {url.table}: write hbase://host/{url.table}, or set "
        f"HBASE_CONF_DIR to a folder whose hbase-site.xml has {keys[-1]}"
    )


def _with_port(hosts: tuple[Address, ...], default: int) -> tuple[Server, ...]:
    return tuple(Server(host, port or default) for host, port in hosts)


def _parse_znode(data: bytes) -> Server | None:
    """0xFF, an i32 count of bytes that name the writer, those bytes, `PBUF`, and a message."""
    if not data:
        return None
    body = data[5 + int.from_bytes(data[1:5]) :] if data[0] == 0xFF else data
    if not body.startswith(_MAGIC):
        raise DecodeError
    return to_server(pb.ServerAt.FromString(body[len(_MAGIC) :]).server)
