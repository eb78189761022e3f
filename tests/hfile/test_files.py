"""Reading, cutting and refusing HFiles, with no server."""

import json
import os
import random
import subprocess
import sys

import pyarrow as pa
import pytest
import snappy

from raybulk.errors import InputError, StorageError
from raybulk.hbase import hfile
from raybulk.hbase.model import Cell, CellType
from raybulk.hbase.rpc.cells import encode_cells
from tests.hfile.fuzz import blocks_of
from tests.hfile.samples import VARIANTS, random_cells, row_keys

ROWS = row_keys(400)
CELLS = random_cells(b"f", ROWS)
DEEP = {"block_size": 100, "index_block_size": 100}


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "file")


@pytest.mark.parametrize(
    ("name", "count", "levels", "padding"),
    [
        ("2_4_9_16KB_NONE_5000", 5000, 1, ""),
        ("2_4_9_16KB_GZ_20000", 20000, 1, ""),
        ("2_4_13_1KB_GZ_20000_large_keys", 20000, 2, "a" * 100 + "-"),
        ("2_4_9_no_entry", 0, 1, ""),
    ],
)
def test_public_files_give_their_cells(shared_data, name, count, levels, padding):
    url = str(shared_data / "hfiles" / f"hudi_1_0_hbase_{name}.hfile")
    expected = [(f"hudi-key-{padding}{n:09d}".encode(), b"hudi-value-%09d" % n) for n in range(count)]
    assert [(cell.row, cell.value) for cell in hfile.cells(url)] == expected
    assert (hfile.check(url).cells, hfile.metadata(url).index_levels) == (count, levels)
    if count:
        assert [cell.value for cell in hfile.cells(url, expected[4321][0], expected[4323][0])] == [
            value for _, value in expected[4321:4323]
        ]


def test_version_1_is_refused_by_name(shared_data):
    with pytest.raises(InputError, match=r"version1\.hfile: HFile version 1 is not supported"):
        hfile.metadata(str(shared_data / "hfiles" / "version1.hfile"))


def test_any_range_of_rows_is_found_through_a_deep_index(path):
    hfile.write(path, b"f", CELLS, DEEP)
    assert hfile.metadata(path).index_levels >= 3
    chance = random.Random(0)
    for _ in range(100):
        start, stop = sorted(chance.sample([b"", *ROWS, *row_keys(50, seed=1)], 2))
        assert list(hfile.cells(path, start, stop)) == [cell for cell in CELLS if start <= cell.row < stop]


@pytest.mark.parametrize("options", [VARIANTS["snappy-fast_diff"], {"compression": "zstd", "tags": True}])
def test_the_pieces_of_a_cut_file_add_up_to_it(path, options):
    cells = random_cells(b"f", ROWS, tags=options.get("tags", False))
    whole = hfile.write(path, b"f", cells, options)
    bottom = hfile.copy_range(path, path + "1", stop=ROWS[150])
    top = hfile.copy_range(path, path + "2", start=ROWS[150])
    assert [*hfile.cells(path + "1"), *hfile.cells(path + "2")] == cells
    assert (bottom.rows, top.rows, (bottom.digest + top.digest) % 2**64) == (150, 250, whole.digest)
    assert hfile.metadata(path + "2").options == hfile.metadata(path).options
    assert hfile.copy_range(path, path + "3", ROWS[9] + b"\0" * 10, ROWS[10]) is None
    assert not os.path.lexists(path + "3")


def test_digests_agree_between_files_and_replies_and_see_every_field(path):
    written = hfile.write(path, b"f", CELLS)
    assert written == hfile.check(path)
    assert hfile.summarize_cell_block(encode_cells(CELLS))._replace(size=0) == written._replace(size=0)
    cell = Cell(b"r", b"f", b"q", 1, CellType.PUT, b"v")
    changes = {"row": b"s", "family": b"g", "qualifier": b"", "timestamp": 2, "type": 8, "value": b"v\0"}
    others = [cell, *(cell._replace(**{name: value}) for name, value in changes.items())]
    assert len({hfile.summarize_cell_block(encode_cells([other])).digest for other in others}) == 7


def test_a_sample_is_spread_over_the_file(path):
    hfile.write(path, b"f", CELLS, {"block_size": 1024})
    places = [CELLS.index(cell) / len(CELLS) for cell in hfile.sample(path, 10, seed=3)]
    assert places == pytest.approx([places[0] + tenth / 10 for tenth in range(10)], abs=0.05)


def test_other_libraries_decompress_our_blocks(tmp_path):
    def first_block(codec):
        hfile.write(str(tmp_path / codec), b"f", CELLS, {"compression": codec})
        data = (tmp_path / codec).read_bytes()
        return data[33 : int.from_bytes(data[29:33])]

    plain = first_block("none")
    assert snappy.uncompress(first_block("snappy")[8:]) == plain
    assert pa.decompress(first_block("zstd"), len(plain), "zstd", asbytes=True) == plain


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (CELLS[::-1], "out of order"),
        ([CELLS[0]._replace(row=b"k" * 32768)], "a row key is 32768 bytes; it must be 1 to 32767"),
        ([CELLS[0]._replace(timestamp=-1)], "negative timestamp"),
        ([CELLS[0]._replace(tags=b"\x00\x01\x01")], "has tags"),
    ],
)
def test_cells_that_hbase_cannot_hold_leave_no_file(tmp_path, path, cells, cause):
    with pytest.raises(InputError, match=cause):
        hfile.write(path, b"f", cells)
    assert not list(tmp_path.iterdir())


def test_an_existing_file_is_kept_and_a_missing_one_named(tmp_path, path):
    with pytest.raises(StorageError, match="file: No such file"):
        hfile.metadata(path)
    (tmp_path / "file").write_text("mine")
    with pytest.raises(StorageError):
        hfile.write(path, b"f", CELLS)
    assert (tmp_path / "file").read_text() == "mine"


def test_a_file_cut_short_anywhere_is_refused(tmp_path, path):
    hfile.write(path, b"f", CELLS)
    data = (tmp_path / "file").read_bytes()
    for length in (0, 1, 33, len(data) // 2, len(data) - 4096, len(data) - 1):
        (tmp_path / "file").write_bytes(data[:length])
        assert not hfile.is_hfile(path)
        with pytest.raises(InputError, match="file: not an HFile, or a truncated one"):
            hfile.check(path)


def test_a_flipped_bit_in_any_block_is_refused(tmp_path, path):
    hfile.write(path, b"f", CELLS[:200], DEEP | {"compression": "snappy"})
    data, chance = (tmp_path / "file").read_bytes(), random.Random(0)
    for start, end in blocks_of(data):
        damaged = bytearray(data)
        damaged[chance.randrange(start, end)] ^= 1 << chance.randrange(8)
        (tmp_path / "file").write_bytes(damaged)
        for check in (hfile.check, hfile.check_checksums):
            with pytest.raises(InputError, match=f"^{path}: "):
                check(path)


@pytest.mark.parametrize("cases", [1500, pytest.param(60_000, marks=pytest.mark.slow)])
def test_fuzzed_files_are_read_or_refused_in_bounded_memory(tmp_path, cases):
    command = [sys.executable, "-m", "tests.hfile.fuzz", str(tmp_path), str(cases)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    outcome = json.loads(done.stdout)
    assert outcome["read"] + outcome["refused"] == cases
    assert outcome["refused"] > cases / 3
    assert outcome["peak_megabytes"] < 400
