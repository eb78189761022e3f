import pytest

from raybulk.hbase.client import Cluster


@pytest.fixture(scope="session")
def cluster(hbase_url):
    with Cluster(f"{hbase_url}/unused") as connected:
        yield connected


@pytest.fixture
def snapshot(cluster, hbase_url):
    """Takes one, and returns its URL."""
    names = []

    def take(table):
        names.append(f"{table.qualifier}-{len(names)}")
        cluster.admin.snapshot(names[-1], table)
        return f"{hbase_url}/{table}?snapshot={names[-1]}"

    yield take
    for name in names:
        cluster.admin.delete_snapshot(name)
