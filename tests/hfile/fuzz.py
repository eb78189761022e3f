"""`python -m tests.hfile.fuzz FOLDER CASES`: damages HFiles by seed, and reads each in every way.

Most cases have checksums switched off, so that the damage reaches the parsers behind them.
"""

import json
import random
import re
import sys
from collections import Counter
from pathlib import Path

from raybulk.errors import InputError
from raybulk.hbase import hfile
from raybulk.hbase.model import Family, Selection
from raybulk.hbase.reading.scan import Rows, Scan
from raybulk.hbase.reading.stored import StoredReader, StoreFile, make_query
from tests.hfile.samples import VARIANTS, random_cells, row_keys

_TRAILER = 4096
_CHECKSUM_TYPE = 24
_TELLING = (b"\x00", b"\xff", b"\x80", b"\x7f\xff\xff\xff", b"\xff" * 4, b"\x00" * 4, b"\x1f\xff\xff\xff")
_ROWS = row_keys(30)
_QUERY = make_query("fuzz", [Family("f")], Scan(Rows(), Selection()))


def blocks_of(data):
    """Where each block starts and ends."""
    start = 0
    while start < len(data) - _TRAILER:
        end = start + 33 + int.from_bytes(data[start + 8 : start + 12])
        yield start, end
        start = end


def _damage(data, chance, keeps_checksums):
    damaged = bytearray(data)
    for start, _ in () if keeps_checksums else blocks_of(data):
        damaged[start + _CHECKSUM_TYPE] = 0
    blocks = [*blocks_of(data), *[(len(data) - _TRAILER, len(data) - _TRAILER + 100)] * 4]
    for _ in range(chance.choice([1, 1, 2, 8])):
        at = chance.randrange(*chance.choice(blocks))
        bytes_ = chance.choice([*_TELLING, chance.randbytes(2), bytes([data[at] ^ 1 << chance.randrange(8)])])
        damaged[at : at + len(bytes_)] = bytes_
    return damaged


def _scan(url):
    file = StoreFile.of((url,), hfile.metadata(url))
    return sum(batch.num_rows for batch in StoredReader([file, file], _QUERY).read(Rows()))


_READINGS = (
    hfile.check,
    lambda url: list(hfile.cells(url)),
    lambda url: list(hfile.cells(url, _ROWS[20], _ROWS[25])),
    lambda url: hfile.sample(url, 5),
    lambda url: hfile.split_rows(url, 3),
    _scan,
)


def _outcomes(url):
    for reading in _READINGS:
        try:
            yield reading(url)
        except InputError as error:
            assert str(error).startswith(url) and "\n" not in str(error), error
            yield None


def main(folder, cases):
    originals, counts = [], Counter(read=0, refused=0)
    for seed, (name, options) in enumerate(VARIANTS.items()):
        cells = random_cells(b"f", _ROWS, seed, tags=seed % 2)
        options = options | {"tags": bool(seed % 2), "block_size": 300, "index_block_size": 100}
        hfile.write(str(folder / name), b"f", cells, options)
        originals.append(((folder / name).read_bytes(), list(_outcomes(str(folder / name)))))
    path = folder / "case"
    for seed in range(cases):
        chance = random.Random(seed)
        (data, right), keeps_checksums = chance.choice(originals), seed % 4 == 0
        path.write_bytes(_damage(data, chance, keeps_checksums))
        try:
            found = list(_outcomes(str(path)))
            # Behind checksums, cells are right or refused.
            assert not keeps_checksums or all(found[at] in (None, right[at]) for at in (0, 1, 2, 5))
        except BaseException as error:
            error.add_note(f"seed {seed}")
            raise
        counts["refused" if None in found else "read"] += 1
    # Unlike getrusage, this leaves out the parent that we were forked from.
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    print(json.dumps({**counts, "peak_megabytes": peak >> 10}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
