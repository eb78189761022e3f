"""One small load, as the tests of each kind of cluster make it."""

import json
import uuid
from dataclasses import dataclass
from pathlib import Path

import ray

from raybulk import storage
from raybulk.hbase.client import Cluster
from raybulk.hbase.rpc.retry import pauses
from raybulk.hbase.site import Site
from raybulk.sandbox.kerberos import kinit

ROWS = {f"{number * 7919 % 10007:05}": f"value {number} " * 10 for number in range(3000)}

_PAUSING_HOOK = """
import pathlib, time

def wait(batch):
    pathlib.Path({folder!r}, "paused").touch()
    while not pathlib.Path({folder!r}, "go").exists():
        time.sleep(0.05)
    return batch
"""


@dataclass
class Load:
    """Runs in this process's environment, on Ray workers that started without it."""

    cli: object
    folder: Path

    def __post_init__(self):
        self.table = f"t{uuid.uuid4().hex[:12]}"
        self.source = self.folder / "rows.csv"
        self.source.write_text("id,v\n" + "".join(f"{key},{value}\n" for key, value in ROWS.items()))

    def upload_source(self, folder):
        self.source = storage.copy(str(self.source), f"{folder}/{self.table}.csv", private=True).url

    def run(self, *options, code=0, env=()):
        mapping = ["--to", self.table, "--key", "id", "--family", "f", "--create", "--regions", 3]
        self.done = self.cli(
            "load", self.source, *mapping, "--json", *options, code=code, env=env, cwd=self.folder
        )
        return self.done

    def error(self, **env):
        """The last line of a load that fails."""
        stderr = self.run(code=1, env=env).stderr
        assert "Traceback" not in stderr
        return stderr.splitlines()[-1]

    def pausing(self):
        """Options that hold the load after its plan, from when `paused` exists until `go` does."""
        (self.folder / "pause.py").write_text(_PAUSING_HOOK.format(folder=str(self.folder)))
        return "--map", "pause:wait"

    def ticket_for_the_driver_alone(self, sandbox):
        """Named through the working folder, which workers do not share: as if they were on other machines."""
        kinit(sandbox, "loader", self.folder / "ticket")
        return {"KRB5CCNAME": "/proc/self/cwd/ticket"}

    def check(self):
        assert json.loads(self.done.stdout)["cells_written"] == len(ROWS)
        with Cluster(self.table) as cluster:
            assert {
                cell.row.decode(): cell.value.decode() for cell in cluster.scan(cluster.url.table)
            } == ROWS
            assert len(cluster.regions(cluster.url.table)) == 3

    def manifest(self):
        return json.loads(Path(json.loads(self.done.stdout)["run_dir"], "manifest.json").read_text())

    def assert_never_wrote(self, secret):
        run_dir = Path(json.loads(self.done.stdout)["run_dir"])
        ray_logs = Path(ray._private.worker.global_worker.node.get_logs_dir_path())
        files = [path for folder in (run_dir, ray_logs) for path in folder.rglob("*") if path.is_file()]
        assert any(path.name == "manifest.json" for path in files)
        assert [path for path in files if secret.encode() in path.read_bytes()] == []
        assert secret not in self.done.stdout + self.done.stderr


def enter(sandbox, monkeypatch):
    """Gives this process what the sandbox prints for its clients."""
    monkeypatch.delenv("KRB5_CLIENT_KTNAME", raising=False)
    for name, value in sandbox.status().env.items():
        monkeypatch.setenv(name, value)


def client_with(settings, table="hbase:meta"):
    """A client whose site files differ from the sandbox's. None removes a setting."""
    merged = {**Site.load(), **settings}
    return Cluster(table, site=Site({key: str(value) for key, value in merged.items() if value is not None}))


def wait_for(is_ready):
    assert any(is_ready() for _ in pauses(120, 0.1))
