"""Faults of region servers, on a cluster of its own that has one to spare."""

import itertools
import threading
from contextlib import suppress

import psutil
import pytest

import raybulk
from raybulk import storage
from raybulk.errors import ClusterError
from raybulk.hbase.client import Cluster
from raybulk.hbase.rpc.retry import pauses
from raybulk.sandbox import HBase, Hdfs
from tests.commit.tables import assert_holds_exactly, make_table, puts, write_files
from tests.support.servers import connect_thrift, running

pytestmark = pytest.mark.slow

SPARE = "regionserver-1"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with running(tmp_path_factory.mktemp("two-servers"), [Hdfs(), HBase(extra_region_servers=1)]) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def thrift(servers):
    connection = connect_thrift(servers)
    yield connection
    connection.close()


@pytest.fixture
def hbase_url(servers):
    if not servers.processes.pids()[SPARE]:
        servers.processes.restart(SPARE)
    return servers.status().hbase_url


def move_to_spare(cluster, region):
    spare = max(cluster.servers(), key=lambda server: server.start_code)
    for _ in pauses(60):  # the master passes over a server that has only just started
        if [now.server for now in cluster.regions(region.table)] == [spare]:
            return
        with suppress(ClusterError):
            cluster.admin.move(region, spare)
    pytest.fail("the region did not move")


def test_split_merged_and_moved_between_build_and_commit(
    cluster, thrift, commit, tmp_path, before_first_load, ray_session
):
    make_table(cluster, [b"025", b"050", b"075"])
    table, cells = cluster.url.table, puts(range(100), timestamps=(1000, 2000))
    lines = (f"{cell.row.decode()},{cell.timestamp},{cell.value.decode()}\n" for cell in cells)
    (source := tmp_path / "rows.csv").write_text("id,at,q\n" + "".join(lines))
    settings = {"key": "id", "family": "a", "timestamp": {"field": "at", "unit": "ms"}, "exclude": "at"}
    raybulk.build(source, tmp_path / "built", to=str(cluster.url), run_dir=tmp_path / "build", **settings)

    def move_away(region, *_):
        other = next(server for server in cluster.servers() if server != region.server)
        for _ in pauses(60):  # the master passes over a server that has only just started
            if region not in cluster.regions(table):
                return
            with suppress(ClusterError):
                cluster.admin.move(region, other)
        pytest.fail("the region did not move")

    cluster.admin.merge(*cluster.regions(table)[:2])
    cluster.admin.split(table, b"060")
    move_away(cluster.regions(table)[-1])
    before_first_load(move_away)
    report = commit(tmp_path / "built")

    assert (report["files_recut"], report["files_loaded"]) == (1, 5)
    assert_holds_exactly(cluster, thrift, cells)


@pytest.mark.parametrize("tracker", ["DEFAULT", "FILE"])
@pytest.mark.parametrize("moment", ["taking", "adding"])
def test_a_region_server_dies_in_the_middle_of_the_call(
    servers, cluster, thrift, commit, tmp_path, before_first_load, tracker, moment
):
    files = {
        f"{family}/{row}": puts([row], family, (1, 2)) for family, row in itertools.product("ab", range(40))
    }
    cells = write_files(tmp_path / "files", files)
    make_table(cluster, (), {"hbase.store.file-tracker.impl": tracker})
    move_to_spare(cluster, *cluster.regions(cluster.url.table))
    spare, seen = psutil.Process(servers.processes.pids()[SPARE]), []

    def kill_midway(region, files, token):
        folder = files[0][1].rpartition("/")[0]
        hdfs = storage.storage_for(folder)
        with Cluster(cluster.url) as watcher:
            count = {
                "taking": lambda: 40 - len(hdfs.list(folder)),
                "adding": lambda: len(watcher.store_files(region)),
            }
            done = next(done for _ in pauses(60, 0.001) if (done := count[moment]()))
            spare.kill()
            seen.append(done)

    before_first_load(lambda *call: threading.Thread(target=kill_midway, args=call).start())
    report = commit(tmp_path / "files", max_store_files=100)

    assert 0 < seen[0] < 80
    assert report["load_calls"] > 1
    assert_holds_exactly(cluster, thrift, cells)
