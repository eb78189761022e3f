"""Cell blocks, as calls and replies carry them. Only small reads are decoded here; Rust does the rest.

A cell is: i32 size of the rest, i32 key size, i32 value size, key, value, and perhaps tags.
A key is: u16 row size, row, u8 family size, family, qualifier, i64 timestamp, u8 type.
"""

import struct
from collections.abc import Iterable, Iterator

from raybulk.hbase.model import Cell, CellType
from raybulk.hbase.rpc.wire import Buffer, frame

_HEAD = struct.Struct(">iiiH")
_KEY_TAIL = struct.Struct(">qB")


def decode_cells(block: Buffer) -> Iterator[Cell]:
    data = bytes(block)
    for start in cell_offsets(data):
        _, key_size, value_size, row_size = _HEAD.unpack_from(data, start)
        row = start + _HEAD.size
        family = row + row_size + 1
        qualifier = family + data[family - 1]
        value = row - 2 + key_size
        tail = value - _KEY_TAIL.size
        timestamp, kind = _KEY_TAIL.unpack_from(data, tail)
        yield Cell(
            data[row : family - 1],
            data[family:qualifier],
            data[qualifier:tail],
            timestamp,
            CellType(kind),
            data[value : value + value_size],
        )


def encode_cells(cells: Iterable[Cell]) -> bytes:
    return b"".join(map(_encode, cells))


def _encode(cell: Cell) -> bytes:
    column = bytes([len(cell.family)]) + cell.family + cell.qualifier
    key = len(cell.row).to_bytes(2) + cell.row + column + _KEY_TAIL.pack(cell.timestamp, cell.type)
    return frame(len(key).to_bytes(4), len(cell.value).to_bytes(4), key, cell.value)


def cell_offsets(block: Buffer) -> Iterator[int]:
    offset = 0
    while offset < len(block):
        yield offset
        offset += 4 + int.from_bytes(block[offset : offset + 4])


def last_row(block: Buffer) -> bytes:
    return next(decode_cells(block[max(cell_offsets(block)) :])).row
