"""HBase's own loader takes a folder that `raybulk build` wrote."""

import pyarrow as pa

import raybulk
from raybulk.hbase.model import Family
from tests.hfile.samples import row_keys
from tests.hfile.tables import create


def test_no_file_is_split_and_the_table_survives_a_compaction_and_a_split(
    cluster, hbase_url, thrift, java, table_name, ray_session, tmp_path
):
    rows = row_keys(3000)
    families = [Family("f", {"COMPRESSION": "SNAPPY", "BLOCKSIZE": "1024"}), Family("g")]
    table = create(cluster, table_name, families, [rows[1000], rows[2000]])
    data = pa.table({"id": rows[::-1], "hex": [row.hex() for row in rows[::-1]]})
    columns = {"f:hex": "hex", "g:id": "id"}
    out, url = tmp_path / "out", f"{hbase_url}/{table}"
    report = raybulk.build(data, out, to=url, key="id", columns=columns, run_dir=tmp_path / "run")
    sizes = sorted(file.stat().st_size for file in out.glob("[fg]/*"))

    no_splitting = "-Dhbase.loadincremental.fail.if.need.split.hfile=true"
    loaded = java("org.apache.hadoop.hbase.tool.BulkLoadHFilesTool", no_splitting, out.as_uri(), table)
    assert "Splitting" not in loaded.stderr
    stored = [url for region in cluster.regions(table) for url in cluster.store_files(region)]
    assert len(stored) == report.files
    assert sorted(raybulk.storage.storage_for(url).stat(url).size for url in stored) == sizes

    expected = [(row, {b"f:hex": row.hex().encode(), b"g:id": row}) for row in rows]
    gateway = thrift.table(table_name)
    steps = [
        lambda: None,
        lambda: cluster.admin.split(table, rows[500]),
        lambda: cluster.admin.compact(table, major=True),
        lambda: cluster.admin.split(table, rows[2500]),
    ]
    for step in steps:
        step()
        assert list(gateway.scan()) == expected
        assert gateway.rows(rows[::7]) == expected[::7]
    assert len(cluster.regions(table)) == 5
