"""One real node for the whole package. Set RAYBULK_CASSANDRA_DIR to reuse a running sandbox."""

import os
from contextlib import closing, nullcontext

import pytest

from raybulk.sandbox import Cassandra, Sandbox
from tests.cassandra.nodes import Judge
from tests.support.servers import running


@pytest.fixture(scope="package")
def node(tmp_path_factory):
    folder = os.environ.get("RAYBULK_CASSANDRA_DIR")
    started = (
        nullcontext(Sandbox(folder)) if folder else running(tmp_path_factory.mktemp("node"), [Cassandra()])
    )
    with started as sandbox, closing(Judge(sandbox)) as judge:
        yield judge


@pytest.fixture(scope="module")
def cql(node, ray_session):
    """Runs a query in a keyspace of the module's own."""
    node.keyspace()
    return node
