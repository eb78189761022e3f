import pytest

from raybulk.hbase.client import Cluster
from raybulk.hbase.model import Family, Table, TableName


@pytest.fixture
def new_table(hbase_url, table_name, ray_session):
    """Makes a table that keeps every version until asked to compact, and returns a client for it."""
    opened = []

    def make(suffix="", families="fg", splits=()):
        opened.append(cluster := Cluster(f"{hbase_url}/{table_name}{suffix}"))
        described = {
            name: Family(name, {"VERSIONS": "1000"}, {"hbase.hstore.compaction.min": "99"})
            for name in families
        }
        cluster.admin.create_table(Table(TableName.parse(table_name + suffix), described), splits)
        return cluster

    yield make
    for cluster in opened:
        cluster.close()


@pytest.fixture(scope="session")
def thrift_url(sandbox):
    return f"hbase+thrift://127.0.0.1:{sandbox.status().thrift_port}"
