"""Random input comes back from a real HBase as the model says, by files, direct writes and Thrift alike."""

import pyarrow.parquet as pq
import pytest

import raybulk
from tests.mapping import model
from tests.mapping.live import cells_in, newest

SPLITS = [b"\0\xff", b"a", b"aa\0", b"\xff"]


def prefixed(form, seed, operations):
    """Each form has rows of its own, so that one table serves them all."""
    rows = model.random_rows(seed, form, 300, operations if form != "cells" else ())
    return [{**row, "row": row["row"][:32766] + form[0].encode()} for row in rows]


def load_forms(forms, tmp_path, to, seed, operations, parts=1, **settings):
    expected = []
    for form in forms:
        rows = prefixed(form, seed, operations(form))
        paths = [tmp_path / f"{form}-{parts}-{part}.parquet" for part in range(parts)]
        for part, path in enumerate(paths):
            pq.write_table(
                model.as_table(rows[len(rows) * part // parts : len(rows) * (part + 1) // parts]), path
            )
        job = model.job_for(form, operation=None if form == "cells" else "field:operation", nulls="delete")
        raybulk.load(paths, to, duplicates="last", **job, **settings)
        expected += model.visible(rows, "delete")
    return model.in_hbase_order(expected)


@pytest.mark.parametrize(
    ("seed", "forms"),
    [(1, ["wide", "long"]), *(pytest.param(seed, model.FORMS, marks=pytest.mark.slow) for seed in (2, 3))],
)
def test_files_and_direct_writes_leave_the_models_table(seed, forms, new_table, thrift, tmp_path):
    by_files, direct = new_table("a", splits=SPLITS), new_table("b", splits=SPLITS[1:])
    expected = load_forms(
        forms, tmp_path, str(by_files.url), seed, model.operations, parts=3, memory="256KiB"
    )
    load_forms(forms, tmp_path, str(direct.url), seed, model.operations, mode="direct", workers=1)

    assert cells_in(by_files) == expected
    assert cells_in(direct, raw=True) == cells_in(by_files, raw=True)
    for cluster in (by_files, direct):
        table = thrift.table(str(cluster.url.table))
        assert dict(table.scan()) == dict(table.rows(list(newest(expected)))) == newest(expected)
        cluster.admin.flush(cluster.url.table)
        cluster.admin.compact(cluster.url.table, major=True)
        assert cells_in(cluster) == expected


def test_writes_through_thrift_leave_the_models_table(new_table, thrift_url, tmp_path):
    def operations(form):
        return [operation for operation in model.operations(form) if operation != "delete_version"]

    cluster = new_table(splits=SPLITS)
    expected = load_forms(
        ["map"], tmp_path, f"{thrift_url}/{cluster.url.table}", 6, operations, mode="direct"
    )
    assert cells_in(cluster) == expected
