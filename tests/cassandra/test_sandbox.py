import json
import sys

import pytest

from raybulk.sandbox import Sandbox
from raybulk.sandbox.processes import Server

pytestmark = pytest.mark.slow


class Idler:
    def configure(self, setup):
        setup.addresses["hbase_url"] = "hbase://127.0.0.1:1"

    def start(self, sandbox):
        program = "import time; print('up', flush=True); time.sleep(600)"
        sandbox.processes.start(Server("idler", [sys.executable, "-c", program], ready="up"))


def test_cassandra_starts_beside_what_is_running(tmp_path, cli):
    sandbox = Sandbox(tmp_path / "sandbox")
    before = sandbox.up([Idler()])
    try:
        status = json.loads(cli("sandbox", "up", "--cassandra", "--json", "--dir", sandbox.folder).stdout)
    finally:
        sandbox.down()
    assert status["running"] and status["cassandra_port"]
    assert (status["hbase_url"], status["classpath"]) == (before.hbase_url, before.classpath)
    assert status["servers"]["idler"] == before.servers["idler"]
