import pytest

from raybulk.hbase.client import Cluster
from tests.client.loads import Load


@pytest.fixture
def cluster(hbase_url, table_name):
    """A client whose URL names a table that does not exist yet."""
    with Cluster(f"{hbase_url}/{table_name}") as client:
        yield client


@pytest.fixture
def load(cli, tmp_path):
    return Load(cli, tmp_path)
