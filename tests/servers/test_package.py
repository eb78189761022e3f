"""Each way to install raybulk runs the sandbox and the main job, far from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import happybase
import pytest

from tests.pipeline.files import as_table, numbered_rows, write_tsv
from tests.support.pythons import bare_python

ROOT = Path(__file__).parents[2]
ENV = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "RAYBULK_"))}
# The builds share the checkout's compiled dependencies.
ENV["CARGO_TARGET_DIR"] = str(ROOT / "native/target")


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=ENV, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


def package(kind, folder):
    if kind == "git":
        return f"git+file://{ROOT}"
    command = ["build", "--release"] if kind == "wheel" else ["sdist"]
    run(sys.executable, "-m", "maturin", *command, "--out", folder, cwd=ROOT)
    [made] = folder.iterdir()
    return made


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_an_installed_raybulk_loads_a_table(kind, tmp_path, tmp_path_factory):
    python = bare_python(tmp_path_factory.getbasetemp() / "installed")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    run(python, "-m", "pip", "install", *offline, package(kind, tmp_path / "dist"), cwd=tmp_path)

    installed = Path(run(python, "-c", "import raybulk; print(raybulk.__path__[0])", cwd=tmp_path).strip())
    assert installed.is_relative_to(python.parents[1])
    stubs = [path.relative_to(ROOT / "raybulk") for path in ROOT.glob("raybulk/**/*.pyi")]
    assert all((installed / path).exists() for path in ("py.typed", *stubs))

    raybulk, sandbox, rows = python.with_name("raybulk"), ("--dir", tmp_path / "sandbox"), numbered_rows(500)
    try:
        status = json.loads(run(raybulk, "sandbox", "up", *sandbox, "--json", cwd=tmp_path))
        options = ["--to", f"{status['hbase_url']}/rows", "--create", "--key", "id", "--family", "f"]
        run(raybulk, "load", write_tsv(tmp_path / "rows.tsv", rows), *options, cwd=tmp_path)
        table = happybase.Connection("127.0.0.1", status["thrift_port"]).table("rows")
        assert dict(table.scan()) == as_table(rows)
    finally:
        run(raybulk, "sandbox", "down", *sandbox, cwd=tmp_path)
