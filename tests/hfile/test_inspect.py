"""`raybulk inspect`."""

import json
import subprocess
import sys

import pyarrow as pa
import pytest
from typer.testing import CliRunner

import raybulk
from raybulk.cli import app
from raybulk.hbase import hfile
from raybulk.hbase.model import Cell, CellType
from tests.hfile.samples import ttl_tag

CELLS = [
    Cell(b"\x00row\xff", b"f", b"", 7, CellType.DELETE_FAMILY, b""),
    Cell(b"\x00row\xff", b"f", b"q\\", 5, CellType.PUT, b"\x1b[2J\t", ttl_tag(1)),
]


def _inspect(*arguments):
    return CliRunner().invoke(app, ["inspect", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture
def file(tmp_path):
    hfile.write(str(tmp_path / "f" / "one"), b"f", CELLS, {"tags": True, "compression": "lz4"})
    return tmp_path / "f" / "one"


def test_cells_are_printed_in_hbases_notation(file):
    common = {"row": r"\x00row\xFF", "family": "f"}
    assert list(map(json.loads, _inspect(file, "--cells", "--json").splitlines())) == [
        common | {"qualifier": "", "timestamp": 7, "type": "DeleteFamily", "value": ""},
        common
        | {"qualifier": r"q\x5C", "timestamp": 5, "type": "Put", "value": r"\x1B[2J\x09"}
        | {"tags": r"\x00\x09\x08" + r"\x00" * 7 + r"\x01"},
    ]
    assert _inspect(file, "--cells").splitlines()[0] == "\\x00row\\xFF\tf\t\t7\tDeleteFamily\t"


def test_a_file_and_a_folder_are_described(file):
    found = json.loads(_inspect(file, "--json", "--check"))
    assert [found[name] for name in ("rows", "cells", "compression", "time_range")] == [1, 2, "lz4", [0, 7]]
    assert json.loads(_inspect(file.parents[1], "--json"))["size"] == file.stat().st_size
    assert "compression=lz4" in _inspect(file.parents[1])


def test_a_run_is_described(tmp_path, ray_session):
    data = pa.table({"id": ["a", "b"], "x": ["1", "2"]})
    raybulk.build(
        data, tmp_path / "out", key="id", family="f", exclude_from_compaction=True, run_dir=tmp_path / "run"
    )
    found = json.loads(_inspect(tmp_path / "run", "--json"))
    assert (found["state"], found["report"]["cells_written"]) == ("finished", 2)
    (tmp_path / "run" / "report.json").unlink()
    assert "files written; the table is untouched" in _inspect(tmp_path / "run")
    assert len(_inspect(tmp_path / "out", "--cells").splitlines()) == 2
    files = json.loads(_inspect(tmp_path / "out", "--json"))["files"]
    assert {file["info"]["EXCLUDE_FROM_MINOR_COMPACTION"] for file in files} == {r"\xFF"}


def test_a_damaged_file_gets_one_line_and_nothing_heavy_is_imported(file):
    file.write_bytes(b"x" + file.read_bytes()[1:])
    command = [sys.executable, "-X", "importtime", "-m", "raybulk", "inspect", "--check", file]
    done = subprocess.run(command, capture_output=True, text=True)
    *imports, message = done.stderr.splitlines()
    assert (done.returncode, message) == (1, f"error: {file}: corrupt data: no block starts at offset 0")
    assert not {line.rpartition("|")[2].strip() for line in imports} & {"ray", "pyarrow", "pandas"}
