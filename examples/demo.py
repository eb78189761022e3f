"""Starts a sandbox, loads a small file, prints what HBase then holds, and cleans up."""

import sys
import tempfile
from pathlib import Path

import happybase

import raybulk
from raybulk.sandbox import HBase, Hdfs, Sandbox


def demo(folder: Path) -> None:
    sandbox = Sandbox(folder / "sandbox")
    print("Starting HBase and HDFS. The first start fetches their jars.", flush=True)
    try:
        status = sandbox.up([Hdfs(), HBase()])
        report = raybulk.load(
            Path(__file__).with_name("planets.tsv"),
            f"{status.hbase_url}/planets",
            key="name",
            family="f",
            create=True,
            run_dir=folder / "run",
        )
        print(f"Loaded {report.rows_read} rows as {report.cells_written} cells. happybase reads:")
        for row, cells in happybase.Connection("127.0.0.1", status.thrift_port).table("planets").scan():
            print(
                f"  {row.decode():<8}",
                *(f"{name.decode()}={value.decode()}" for name, value in cells.items()),
            )
    finally:
        sandbox.down()


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory(prefix="raybulk-demo-") as scratch:
            demo(Path(scratch))
    except raybulk.RaybulkError as error:
        sys.exit(f"error: {error}")
