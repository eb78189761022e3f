"""Jobs on a head and two workers, which have no raybulk of their own and do not see the head's files."""

import contextlib
import json
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
import pytest
import yaml

import raybulk
from benchmarks.inputs import generate
from benchmarks.workloads import WORKLOADS
from raybulk import storage
from raybulk.sandbox.ray_cluster import RayCluster, ray_cluster
from tests.pipeline.files import as_table, built, numbered_rows, write_tsv
from tests.support.network import listening_addresses
from tests.support.pythons import bare_python

PACKAGE = Path(raybulk.__file__).parent
SHIPPED = {"py_modules": [str(PACKAGE)]}


@dataclass
class Cluster:
    ray: RayCluster
    folder: Path  # as the head sees it
    workers_folder: Path  # what the workers see in its place

    def run(self, *arguments, runtime_env=SHIPPED):
        log = []
        with contextlib.chdir(self.folder):
            command = [sys.executable, "-m", "raybulk", *map(str, arguments)]
            return self.ray.run_job(command, log.append, runtime_env), "".join(log)

    def build(self, source, output, **options):
        return self.run("build", source, "--key", "id", "--family", "f", "--output", output, **options)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    root = tmp_path_factory.mktemp("cluster")
    head, workers = root / "head", root / "workers"
    for folder in (head, workers):
        folder.mkdir()
    own_disk = f'mount --bind {shlex.quote(str(workers))} {shlex.quote(str(head))} && exec "$@"'
    python = ["unshare", "--map-root-user", "--mount", "sh", "-c", own_disk, "sh", "env", "-u", "PYTHONPATH"]
    with ray_cluster(root, [0]) as ray:
        ray.add_workers([1, 1], [*python, str(bare_python(root / "python"))])
        yield Cluster(ray, head, workers)


def report_in(log):
    return json.JSONDecoder().raw_decode(log, re.search(r'^\{\s*"', log, re.MULTILINE).start())[0]


def last_line(log):
    return log.rstrip().splitlines()[-1]


def test_a_shipped_job_loads_from_both_workers(
    cluster, sandbox, hbase_url, thrift, table_name, hdfs_folder, tmp_path
):
    rows = numbered_rows(2000)
    storage.copy(str(write_tsv(tmp_path / "rows.tsv", rows)), f"{hdfs_folder}/rows.tsv")
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "shouting.py").write_text(
        "def shout(rows):\n    return [{**row, 'a': row['a'].upper()} for row in rows]\n"
    )
    code, log = cluster.run(
        *("load", hdfs_folder, "--to", f"{hbase_url}/{table_name}", "--key", "id", "--family", "f"),
        *("--create", "--regions", "4", "--map", "shouting:shout", "--batch-format", "rows", "--json"),
        *("--run-dir", cluster.folder / "run"),
        runtime_env={**SHIPPED, "working_dir": str(tmp_path / "project")},
    )
    assert code == 0, log
    assert dict(thrift.table(table_name).scan()) == as_table((key, a.upper(), b) for key, a, b in rows)
    assert len(report_in(log)["files_by_node"]) == 2
    assert not re.search("[\x1b\r]", log)
    assert not any((cluster.folder.parent / "scratch").glob("*/*"))


def test_bad_input_fails_the_job_with_its_cause_last(cluster, tmp_path):
    source = write_tsv(tmp_path / "rows.tsv", [("k1", "a", "b"), ("", "a", "b")])
    code, log = cluster.build(source, tmp_path / "out")
    assert code == 1
    assert re.match(r"error: .*rows.tsv.* 3\b.*key", last_line(log)), log
    assert "Traceback" not in log


def test_a_path_that_only_the_head_sees_is_refused(cluster, tmp_path):
    source = write_tsv(cluster.folder / "rows.tsv", numbered_rows(10))
    code, log = cluster.build(source, tmp_path / "out")
    assert code == 1
    assert f"cannot see {source}" in last_line(log), log


def test_a_worker_without_raybulk_is_named(cluster, tmp_path):
    source = write_tsv(tmp_path / "rows.tsv", numbered_rows(10))
    code, log = cluster.build(source, tmp_path / "out", runtime_env={})
    assert code == 1
    assert re.match(r"error: node .* has no raybulk", last_line(log)), log
    assert "Traceback" not in log


@pytest.mark.slow
def test_a_worker_with_other_code_is_named(cluster, tmp_path):
    shutil.copytree(PACKAGE, cluster.folder / "lib/raybulk")
    older = shutil.copytree(PACKAGE, cluster.workers_folder / "lib/raybulk")
    (older / "errors.py").write_text((older / "errors.py").read_text() + "# changed\n")
    source = write_tsv(tmp_path / "rows.tsv", numbered_rows(10))
    runtime_env = {"env_vars": {"PYTHONPATH": str(cluster.folder / "lib")}}
    code, log = cluster.build(source, tmp_path / "out", runtime_env=runtime_env)
    assert code == 1
    assert re.match(r"error: node .* has a different raybulk", last_line(log)), log


@pytest.mark.slow
def test_an_output_folder_that_only_the_head_sees_gets_every_file(cluster, tmp_path):
    rows = numbered_rows(2000)
    code, log = cluster.build(write_tsv(tmp_path / "rows.tsv", rows), cluster.folder / "out")
    assert code == 0, log
    assert built(cluster.folder / "out") == as_table(rows)


def run_own_program(ray, folder, runtime_env):
    rows, log = numbered_rows(40_000), []
    program = [sys.executable, str(Path(__file__).with_name("own_program.py"))]
    command = ["timeout", "300", *program, str(write_tsv(folder / "rows.tsv", rows)), str(folder)]
    assert ray.run_job(command, log.append, runtime_env) == 0, "".join(log)
    assert built(folder / "paths") == as_table(rows)


@pytest.mark.slow
def test_a_users_program_keeps_its_session_while_another_holds_a_whole_worker(cluster, tmp_path):
    run_own_program(cluster.ray, tmp_path, SHIPPED)


@pytest.mark.slow
def test_one_cpu_is_enough(tmp_path):
    with ray_cluster(tmp_path, [1]) as ray:
        run_own_program(ray, tmp_path, {})


def sent_between(pids):
    """Bytes over the open connections among these processes, by the kernel's count."""
    listing = subprocess.run(["ss", "-HOtinp"], capture_output=True, text=True, check=True).stdout
    sockets = re.findall(r":(\d+) +\S+:(\d+) +users:\(\(\S+,pid=(\d+),(.*)", listing)
    ends = {(own, peer): rest for own, peer, pid, rest in sockets if int(pid) in pids}
    inner = "".join(rest for (own, peer), rest in ends.items() if (peer, own) in ends)
    return sum(map(int, re.findall(r"bytes_received:(\d+)", inner)))


def test_shuffled_bytes_cross_between_nodes_once(cluster, tmp_path):
    workload = replace(WORKLOADS["reference"], rows=600_000)
    source = generate(workload, 1, tmp_path).folder
    nodes = map(psutil.Process, cluster.ray.processes.pids().values())
    raylets = [child.pid for node in nodes for child in node.children() if child.name() == "raylet"]
    before = sent_between(raylets)
    code, log = cluster.run(
        *("build", source, "--names", ",".join(workload.schema.names), "--key", "key", "--family", "d"),
        *("--regions", "16", "--output", tmp_path / "out", "--json"),
    )
    assert code == 0, log
    crossed, shuffled = sent_between(raylets) - before, report_in(log)["shuffle"]["bytes"]
    print(f"{crossed:,} of {shuffled:,} bytes crossed; files by node: {report_in(log)['files_by_node']}")
    # With two workers, half of the records are already where they belong, and the head needs none.
    assert 0.3 * shuffled < crossed < shuffled
    assert sent_between(raylets) - sent_between(raylets[1:]) < 0.05 * shuffled


def test_the_cluster_listens_only_on_loopback(cluster):
    assert listening_addresses(cluster.ray.processes.pids().values()) == {"127.0.0.1"}


@pytest.mark.slow
def test_the_kuberay_job_loads_a_table(cluster, hbase_url, thrift, table_name, hdfs_folder, tmp_path):
    """Its entrypoint, with this cluster's addresses in place of the example's."""
    spec = yaml.safe_load((PACKAGE.parent / "configs/rayjob.yaml").read_text())["spec"]
    entrypoint = spec["entrypoint"].replace("hdfs://namenode:8020", hdfs_folder)
    entrypoint = entrypoint.replace("hbase://zookeeper:2181/events", f"{hbase_url}/{table_name}")
    program, *arguments = shlex.split(entrypoint)
    rows = numbered_rows(100)
    storage.copy(str(write_tsv(tmp_path / "rows.tsv", rows)), f"{arguments[1]}/rows.tsv")
    code, log = cluster.run(*arguments)
    assert (program, code) == ("raybulk", 0), log
    assert dict(thrift.table(table_name).scan()) == as_table(rows, ("d:a", "d:b"))
