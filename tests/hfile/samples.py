"""Seeded cells that are hard on a file format, and a plain model of what HBase makes of them."""

import random
from itertools import groupby, product

from raybulk.hbase.model import Cell, CellType, Family

CODECS = {"none": "NONE", "snappy": "SNAPPY", "gz": "GZ", "lz4": "LZ4", "zstd_framed": "ZSTD"}
ENCODINGS = ("none", "prefix", "diff", "fast_diff", "row_index_v1")
BLOOMS = ("row", "rowcol", "rowprefix_fixed_length", "none")
QUALIFIERS = (b"", b"\x00", b"a", b"ab", b"abc\x00", b"q" * 200, b"\xff", b"\xff\xff")
TIMES = (1, 255, 256, 1_700_000_000_000, 1_700_000_000_001, 2**56 + 5)
_OF_FAMILY = (CellType.DELETE_FAMILY, CellType.DELETE_FAMILY_VERSION)

# Every codec with every encoding, and each of both with every bloom filter.
VARIANTS = {
    f"{codec}-{encoding}": {
        "compression": codec,
        "encoding": encoding,
        "bloom": BLOOMS[(i + j) % 4],
        "bloom_prefix_length": 3,
        "block_size": 1024,
    }
    for (i, codec), (j, encoding) in product(enumerate(CODECS), enumerate(ENCODINGS))
}


def family_of(name, options, **attributes):
    settings = {
        "COMPRESSION": CODECS[options["compression"]],
        "DATA_BLOCK_ENCODING": options["encoding"].upper(),
        "BLOOMFILTER": options["bloom"].upper(),
        "BLOCKSIZE": str(options["block_size"]),
        "VERSIONS": "10",
    }
    return Family(name, settings | attributes, {"RowPrefixBloomFilter.prefix_length": "3"})


def order(cell):
    return cell.row, cell.family, cell.qualifier, -cell.timestamp, -cell.type


def ttl_tag(millis):
    return b"\x00\x09\x08" + millis.to_bytes(8)


def row_keys(count, seed=0):
    """Many are prefixes of others, and many end in a byte that Java takes for negative."""
    chance = random.Random(seed)
    keys = set()
    while len(keys) < count:
        keys.add(bytes(chance.choices(b"\x00\x01az\x7f\x80\xfe\xff", k=chance.randint(1, 9))))
    return sorted(keys)


def random_cells(family, rows, seed=0, markers=0.1, times=TIMES, tags=False):
    """In HBase's order, with no key twice."""
    chance, cells = random.Random(seed), {}
    for row in rows:
        # HBase steps over a family's marker that lies behind surplus versions of the empty qualifier.
        has_empty_qualifier = sum(row) % 2
        kinds = [kind for kind in list(CellType)[1:] if not (has_empty_qualifier and kind in _OF_FAMILY)]
        for _ in range(chance.randint(1, 6)):
            kind = chance.choice(kinds) if chance.random() < markers else CellType.PUT
            qualifier = b"" if kind in _OF_FAMILY else chance.choice(QUALIFIERS[not has_empty_qualifier :])
            value = chance.choice([b"", b"same", chance.randbytes(chance.choice([1, 3, 9, 17, 40, 70, 130]))])
            cell = Cell(row, family, qualifier, chance.choice(times), kind, value * (kind == CellType.PUT))
            if tags and kind == CellType.PUT and chance.random() < 0.7:
                cell = cell._replace(tags=ttl_tag(2**60 + chance.randrange(300)))
            cells[order(cell)] = cell
    return [cells[key] for key in sorted(cells)]


def visible(cells, versions=10):
    """The puts that no marker hides."""
    found = []
    for _, in_family in groupby(sorted(cells, key=order), lambda cell: cell[:2]):
        in_family = list(in_family)
        puts = [
            cell
            for cell in in_family
            if cell.type == CellType.PUT and not any(_hides(marker, cell) for marker in in_family)
        ]
        for _, column in groupby(puts, lambda cell: cell.qualifier):
            found += list(column)[:versions]
    return found


def _hides(marker, put):
    is_column = marker.qualifier == put.qualifier
    return {
        CellType.PUT: False,
        CellType.DELETE: is_column and put.timestamp == marker.timestamp,
        CellType.DELETE_COLUMN: is_column and put.timestamp <= marker.timestamp,
        CellType.DELETE_FAMILY: put.timestamp <= marker.timestamp,
        CellType.DELETE_FAMILY_VERSION: put.timestamp == marker.timestamp,
    }[marker.type]
