"""HBase's own reader and writer judge our files."""

import hashlib
import json
import random
from pathlib import Path

import pyarrow as pa
import pytest
import snappy

from raybulk.hbase import hfile
from raybulk.hbase.model import Cell, CellType
from tests.hfile.fuzz import blocks_of
from tests.hfile.samples import CODECS, VARIANTS, order, random_cells, row_keys


def _extremes():
    chance = random.Random(1)
    values = {b"\x00": b"", b"big": chance.randbytes(600_000), b"k" * 32767: b"\xff" * 300_000, b"z": b"1"}
    cells = [Cell(row, b"f", b"", 0, CellType.PUT, value) for row, value in values.items()]
    cells += [Cell(b"wide", b"f", b"%05d" % number, 2**63 - 2, CellType.PUT, b"v") for number in range(3000)]
    return sorted(cells, key=order)


def _everyday():
    chance = random.Random(2)
    words = [chance.randbytes(chance.randint(2, 5)).hex().encode() for _ in range(300)]
    rows = sorted(chance.randbytes(8).hex().encode() for _ in range(3000))
    return [
        Cell(row, b"f", name, 1_700_000_000_000, CellType.PUT, b" ".join(chance.choices(words, k=count)))
        for row in rows
        for name, count in ((b"city", 1), (b"name", 2), (b"text", 6))
    ]


def _small_values():
    """Such blocks go to the Snappy compressor that knows the layout of cells."""
    chance = random.Random(3)
    words = [chance.randbytes(4).hex().encode() for _ in range(40)]
    return [
        Cell(b"user-%09d" % row, b"f", name, 1_700_000_000_000, CellType.PUT, chance.choice(words))
        for row in range(0, 40_000, 7)
        for name in (b"city", b"plan")
    ]


def _cases():
    rows, extremes, everyday = row_keys(200), _extremes(), _everyday()
    for seed, (name, options) in enumerate(VARIANTS.items()):
        yield name, random_cells(b"f", rows, seed), options
        yield f"tags-{name}", random_cells(b"f", rows, seed, tags=True), options | {"tags": True}
    for name in ("none-none", "snappy-fast_diff", "gz-diff", "lz4-prefix", "zstd_framed-row_index_v1"):
        yield f"extremes-{name}", extremes, VARIANTS[name]
    for codec in CODECS:
        yield f"everyday-{codec}", everyday, {"compression": codec}
    yield "everyday-fast_diff", everyday, {"compression": "snappy", "encoding": "fast_diff"}
    yield "everyday-small-values", _small_values(), {"compression": "snappy"}
    yield "three-levels", everyday, {"block_size": 256, "index_block_size": 512}
    yield "damaged", everyday, {}


CASES = {name: (cells, options) for name, cells, options in _cases()}
SOUND = [name for name in CASES if name != "damaged"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("judged")
    for name, (cells, options) in CASES.items():
        hfile.write(str(folder / name), b"f", cells, options)
    damaged = folder / "damaged"
    damaged.write_bytes(damaged.read_bytes().replace(b"name", b"namf", 1))
    return folder


@pytest.fixture(scope="module")
def verdicts(java, folder):
    judged = java(Path(__file__).with_name("JudgeHFiles.java"), *(folder / name for name in CASES))
    lines = [json.loads(line) for line in judged.stdout.splitlines() if line.startswith("{")]
    return {line["name"]: line for line in lines}


def _digest(cells):
    digest = hashlib.sha256()
    for cell in cells:
        for field in (*cell[:3], cell.timestamp.to_bytes(8), bytes([cell.type]), *cell[5:]):
            digest.update(len(field).to_bytes(4) + field)
    return digest.hexdigest()


@pytest.mark.parametrize("name", SOUND)
def test_hbase_reads_every_cell_in_order_and_finds_it_through_the_index(verdicts, name):
    cells, verdict = CASES[name][0], verdicts[name]
    assert (verdict["digest"], verdict["entries"]) == (_digest(cells), len(cells))
    assert (verdict["misordered"], verdict["not_found"], verdict["checksum_failures"]) == (0, 0, 0)


def test_the_judge_notices_a_wrong_checksum(verdicts):
    assert verdicts["damaged"]["checksum_failures"] > 0


def test_a_three_level_index_has_its_middle_key_in_the_middle(verdicts):
    cells, verdict = CASES["three-levels"][0], verdicts["three-levels"]
    assert verdict["levels"] == 3
    before = sum(cell.row < bytes.fromhex(verdict["middle"]) for cell in cells)
    assert before / len(cells) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("name", SOUND)
def test_we_read_the_same_cells_as_hbase_writes_them(verdicts, folder, name):
    rewritten = str(folder / f"{name}.java")
    assert list(hfile.cells(rewritten)) == CASES[name][0]
    assert hfile.check(rewritten).digest == hfile.check(str(folder / name)).digest


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("everyday")])
def test_files_are_within_five_percent_of_the_size_of_javas(verdicts, folder, name):
    assert (folder / name).stat().st_size <= 1.05 * (folder / f"{name}.java").stat().st_size


def test_hbase_has_judged_blocks_of_our_own_snappy_compressor(folder):
    data = (folder / "everyday-small-values").read_bytes()
    start, _ = list(blocks_of(data))[1]
    stored = data[start + 41 : start + int.from_bytes(data[start + 29 : start + 33])]
    general = bytes(pa.compress(snappy.uncompress(stored), "snappy"))
    assert data.startswith(b"DATABLK*", start)
    assert abs(len(stored) - len(general)) > len(general) / 100, "the general compressor wrote this block"


@pytest.mark.slow
def test_hbases_pretty_printer_finds_no_fault(java, folder):
    printer = "org.apache.hadoop.hbase.io.hfile.HFilePrettyPrinter"
    printed = java(printer, "--checkrow", "--printmeta", "-v", "-f", (folder / "three-levels").as_uri())
    assert "numDataIndexLevels=3" in printed.stdout
    assert f"Scanned kv count -> {len(CASES['three-levels'][0])}" in printed.stdout
    assert "WARNING, previous" not in printed.stderr
