"""Workers, writers and nodes killed during a load. Each load must end with exactly the input's cells."""

import pytest

from raybulk.sandbox.ray_cluster import ray_cluster
from tests.pipeline.gated import Load


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Each test may kill one worker node."""
    folder = tmp_path_factory.mktemp("ray")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_health_check_period_ms", "1000")
        with ray_cluster(folder, [0, 1, 1, 1], 2**28) as started:
            yield started, folder


@pytest.fixture
def start(cluster, tmp_path, hbase_url, table_name):
    loads = []

    def start(tagged=False):
        loads.append(Load(cluster, tmp_path, f"{hbase_url}/{table_name}", tagged))
        return loads[-1]

    yield start
    for load in loads:
        load.close()


def test_workers_and_writers_killed_in_the_shuffle_and_in_the_write(start, thrift, table_name):
    load = start()
    load.reach_the_shuffle()
    load.kill("sort_block")
    load.kill("Writer")
    load.reach_the_write()
    load.kill("Writer")
    load.check(thrift.table(table_name))


def test_a_node_killed_in_the_write(start, thrift, table_name):
    load = start()
    load.cluster.processes.kill(load.reach_the_write())
    load.check(thrift.table(table_name))


def test_a_node_killed_in_the_shuffle_never_mixes_two_executions_of_a_hook(start, thrift, table_name):
    load = start(tagged=True)
    load.reach_the_shuffle()
    load.cluster.processes.kill(max(load.workers()))
    load.check(thrift.table(table_name))
