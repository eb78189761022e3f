"""Three nodes and two replicas."""

import json
from collections import defaultdict
from contextlib import closing

import pyarrow as pa
import pytest

import raybulk
from raybulk.cassandra import loading, target
from raybulk.errors import PartialLoadError
from raybulk.sandbox import Cassandra
from raybulk.sandbox.cassandra import Node
from tests.cassandra.nodes import Judge
from tests.support.servers import running

pytestmark = pytest.mark.slow

COLUMNS = "(k int PRIMARY KEY, v text)"
KEYS = range(3000)
DATA = pa.table({"k": KEYS, "v": [f"{key * 2654435761:x}" * 20 for key in KEYS]})


@pytest.fixture(scope="module")
def ring(tmp_path_factory, ray_session):
    # With no hints, a row is on a node only if raybulk sent it there.
    nodes = Cassandra(3, {"hinted_handoff_enabled": False, "num_tokens": 4}, heap="600m")
    with running(tmp_path_factory.mktemp("ring"), [nodes]) as sandbox, closing(Judge(sandbox)) as judge:
        yield judge


def holders(ring, table):
    """Each key's nodes, from sstabledump of what is on their disks."""
    found = defaultdict(set)
    for number in (1, 2, 3):
        for path in (ring.sandbox.data / f"cassandra{number}" / "data").glob(f"*/{table}-*/*-Data.db"):
            for [key] in json.loads(ring.java("org.apache.cassandra.tools.SSTableExport", path, "-e")):
                found[int(key)].add(Node(ring.sandbox, number).settings["native_transport_port"])
    return found


def replicas(ring):
    """Each key's nodes, by the driver's token map."""
    cluster, keyspace = ring.session.cluster, ring.session.keyspace
    cluster.refresh_keyspace_metadata(keyspace)
    return {
        key: {host.endpoint.port for host in cluster.metadata.get_replicas(keyspace, key.to_bytes(4))}
        for key in KEYS
    }


def unmerged_table(ring):
    compaction = {"class": "SizeTieredCompactionStrategy", "enabled": "false"}
    return ring.table(f"{COLUMNS} WITH compaction = {compaction}")


@pytest.mark.parametrize("whole_files", [False, True])
def test_each_row_is_on_exactly_its_replicas(ring, monkeypatch, whole_files):
    if whole_files:
        monkeypatch.setattr(target, "_SMALLEST_WHOLE_FILE", 1)
    ring.keyspace(replicas=2)
    name, url = unmerged_table(ring)
    report = raybulk.load(DATA, url)
    assert (report.files > 2, len(report["nodes"])) == (whole_files, 3)
    expected = replicas(ring)
    assert {len(nodes) for nodes in expected.values()} == {2}
    assert holders(ring, name) == expected


def test_a_ring_that_changes_during_the_load_gets_what_it_lacks(ring, monkeypatch, tmp_path):
    keyspace = ring.keyspace(replicas=1)
    name, url = unmerged_table(ring)
    raybulk.build(DATA, tmp_path / "out", to=url)
    deliver, replication = loading.Loading._deliver, {"class": "NetworkTopologyStrategy", "datacenter1": 2}

    def deliver_then_change(*arguments):
        deliver(*arguments)
        ring(f"ALTER KEYSPACE {keyspace} WITH replication = {replication}")

    monkeypatch.setattr(loading.Loading, "_deliver", deliver_then_change)
    assert raybulk.commit(tmp_path / "out", url)["ring_changes"] == 1
    assert holders(ring, name) == replicas(ring)


def test_direct_writes_reach_the_replicas(ring):
    ring.keyspace(replicas=2)
    name, url = ring.table(COLUMNS)
    raybulk.load(DATA, url, mode="direct", consistency="all")
    assert sorted(ring(f"SELECT k, v FROM {name}")) == [tuple(row.values()) for row in DATA.to_pylist()]


def test_a_node_killed_while_streaming_is_named_and_a_resume_completes(ring, monkeypatch, tmp_path):
    ring.keyspace(replicas=2)
    name, url = unmerged_table(ring)
    raybulk.build(DATA, tmp_path / "out", to=url)
    expected, victim, pace = replicas(ring), Node(ring.sandbox, 3), loading.Loading._pace

    def kill_at_the_first_bytes(*arguments):
        ring.sandbox.processes.kill(victim.name)
        pace(*arguments)

    with monkeypatch.context() as patched:
        patched.setattr(loading.Loading, "_pace", kill_at_the_first_bytes)
        with pytest.raises(
            PartialLoadError, match=f"did not confirm: 127.0.0.1:{victim.settings['storage_port']} "
        ):
            raybulk.commit(tmp_path / "out", url, run_dir=tmp_path / "run")
    with pytest.raises(PartialLoadError, match=str(victim.settings["storage_port"])):
        raybulk.resume(tmp_path / "run")
    others = set(ring.sandbox.data.glob(f"cassandra[12]/data/*/{name}-*/*-Data.db"))
    ring.sandbox.processes.restart(victim.name)
    assert raybulk.resume(tmp_path / "run").status == "loaded"
    assert holders(ring, name) == expected
    assert others == set(ring.sandbox.data.glob(f"cassandra[12]/data/*/{name}-*/*-Data.db"))
