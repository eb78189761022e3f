"""Given a URL, prints how many cells its snapshot has, and the bytes of their values."""

import sys

import pyarrow as pa
import pyarrow.compute as pc

import raybulk


def totals(url: str) -> tuple[int, int]:
    def of_block(cells: pa.Table) -> pa.Table:
        return pa.table(
            {"cells": [len(cells)], "bytes": [pc.sum(pc.binary_length(cells["value"])).as_py() or 0]}
        )

    blocks = raybulk.read_hbase(url).map_batches(of_block, batch_size=None, batch_format="pyarrow").take_all()
    return sum(block["cells"] for block in blocks), sum(block["bytes"] for block in blocks)


if __name__ == "__main__":
    print(*totals(sys.argv[1]))
