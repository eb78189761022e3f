"""Kerberos with signed and with encrypted traffic, to HBase and to HDFS."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from raybulk import storage
from raybulk.hbase import hfile
from raybulk.hbase.client import Cluster
from raybulk.hbase.model import Cell, CellType, Family, Table
from raybulk.sandbox import HBase, Hdfs
from raybulk.sandbox.kerberos import secured
from tests.client.clusters import TwoNameNodes, activate
from tests.client.loads import client_with, enter, wait_for
from tests.hfile.tables import mutate
from tests.support.servers import running

pytestmark = pytest.mark.slow
LARGE = Cell(b"large", b"f", b"q", 1, CellType.PUT, bytes(range(256)) * 8192)  # many SASL tokens


@pytest.mark.parametrize("level", ["integrity", "privacy"])
def test_a_load_at_a_level(level, load, monkeypatch):
    with running(load.folder / "sandbox", secured(Hdfs(), HBase(thrift=False), level)) as sandbox:
        enter(sandbox, monkeypatch)
        load.upload_source("hdfs:///user/loader")
        load.run(env=load.ticket_for_the_driver_alone(sandbox))
        load.check()
        load.table += "_again"
        load.run()
        load.check()

        # A client that asks for less takes what the server demands.
        cluster = client_with({"hbase.rpc.protection": None}, load.table)
        table = cluster.url.table
        assert mutate(cluster, cluster.regions(table)[-1], [LARGE]) == {}
        assert cluster.get_rows(table, [LARGE.row]) == [[LARGE]]


def test_a_load_survives_a_namenode_failover(load, monkeypatch):
    parts = secured(TwoNameNodes(), HBase(thrift=False))
    with running(load.folder / "sandbox", parts) as sandbox, ThreadPoolExecutor(2) as beside:
        enter(sandbox, monkeypatch)
        home = "hdfs://pair/user/loader"
        cluster = Cluster("early")
        cluster.admin.create_table(Table(cluster.url.table, {"f": Family("f")}))
        (region,) = cluster.regions(cluster.url.table)
        token = cluster.prepare_bulk_load(region)
        for name in ("before", "after"):
            hfile.write(f"{home}/{name}", b"f", [LARGE._replace(row=name.encode())])
        assert cluster.bulk_load(region, [("f", f"{home}/before")], token)
        upload = storage.storage_for(home).create(f"{home}/upload")
        upload.write(LARGE.value)

        load.upload_source(home)
        loading = beside.submit(load.run, *load.pausing(), env=load.ticket_for_the_driver_alone(sandbox))
        wait_for(lambda: loading.done() or (load.folder / "paused").exists())
        sandbox.processes.kill("nn1")
        (load.folder / "go").touch()  # while there is no active NameNode
        activate(sandbox, "nn2")
        loading.result()
        load.check()

        # A delegation token from the first NameNode, and a file that was open on it, still hold.
        assert cluster.bulk_load(region, [("f", f"{home}/after")], token)
        assert [cell.row for cell in cluster.scan(cluster.url.table)] == [b"after", b"before"]
        upload.write(LARGE.value)
        upload.close()
        assert storage.storage_for(home).open(f"{home}/upload").read() == LARGE.value * 2
