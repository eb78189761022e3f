import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from raybulk.sources.rejects import CAUSES, RejectFiles
from tests.sources.reading import batches, rows, write


def reject_odd_ids(source, folder, named=("id",), **options):
    files = RejectFiles(str(folder))
    for batch in batches(source, named, **options):
        ids = pa.record_batch(batch.data)["id"].to_pylist()
        files.add(batch.rejects([(row, "id", "is odd") for row, value in enumerate(ids) if int(value) % 2]))
    return files.close(), [json.loads(line) for line in (folder / CAUSES).read_text().splitlines()]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_text_is_kept_unchanged_and_loads_again_once_fixed(tmp_path, encoding):
    text = 'Title\r\nid;v\r\n1;"é\r\nb"\r\n2;x\r\nshort\r\n3;y'
    source = write(tmp_path / "in/day=7/a.csv.gz", gzip.compress(text.encode(encoding)))
    folder = tmp_path / "rejects"
    [url], causes = reject_odd_ids(source, folder, encoding=encoding)
    kept = folder / causes[0]["file"]
    assert url == str(kept)
    assert kept.read_bytes().decode(encoding) == 'id;v\r\n1;"é\r\nb"\r\nshort\r\n3;y\n'
    assert [(cause["row"], cause["place"], cause["field"], cause["cause"]) for cause in causes] == [
        (1, "line 3", "id", "is odd"),
        (2, "line 6", None, "has 1 field, not 2"),
        (3, "line 7", "id", "is odd"),
    ]
    write(kept, kept.read_bytes().decode(encoding).replace("short", "5;z").encode(encoding))
    fixed = rows(folder, ["id", "day"], encoding=encoding)
    assert [tuple(row.values()) for row in fixed] == [("1", "é\r\nb", "7"), ("5", "z", "7"), ("3", "y", "7")]


def test_places_hold_across_splits_and_many_files(tmp_path):
    for number in range(40):
        write(tmp_path / f"in/{number:02}.tsv", "id\n" + "".join(f"{n}\n" for n in range(2, 60)))
    _, causes = reject_odd_ids(tmp_path / "in", tmp_path / "rejects", split=40)
    assert [cause["place"] for cause in causes] == [f"line {n}" for n in range(3, 60, 2)] * 40
    assert [row["id"] for row in rows(tmp_path / "rejects")] == list(map(str, range(3, 60, 2))) * 40


def test_typed_rows_keep_their_types(tmp_path):
    table = pa.table({"id": pa.array([1, 2, 3], "int16"), "m": [{"a": 1}, None, {"a": None}]})
    pq.write_table(table, tmp_path / "a.parquet")
    [url], causes = reject_odd_ids(tmp_path / "a.parquet", tmp_path / "rejects")
    assert pq.read_table(url) == table.take([0, 2])
    assert [cause["place"] for cause in causes] == ["row 1", "row 3"]
