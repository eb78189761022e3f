import struct

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import raybulk
from tests.pipeline.files import built, numbered_rows, write_tsv

pytestmark = pytest.mark.usefixtures("ray_session")
JOB = {"key": "id", "family": "f", "regions": 2}


def long(number):
    return struct.pack(">q", number)


def test_an_integer_with_nulls_stays_an_integer_in_a_pandas_hook(tmp_path):
    data = pa.table({"id": ["a", "b"], "n": [2**60 + 1, None]})

    report = raybulk.build(data, tmp_path / "out", map=lambda frame: frame.assign(n=frame.n + 1), **JOB)

    assert built(tmp_path / "out") == {b"a": {b"f:n": long(2**60 + 2)}}
    assert (report.nulls, report.rows_without_cells) == (1, 1)


def test_a_job_file_names_hooks_that_lie_beside_it(cli, tmp_path):
    (tmp_path / "text.log").write_text("to be or\nnot to be\n")
    (tmp_path / "wording.py").write_text("def words(line):\n    return line.split()\n")
    (tmp_path / "counting.py").write_text(
        "import wording\n"
        "def split(rows):\n"
        "    print('a hook may print')\n"
        "    return [{'word': word} for row in rows for word in wording.words(row['line'])]\n"
        "def count(rows):\n"
        "    return {'word': rows[0]['word'], 'n': len(rows)}\n"
    )
    (tmp_path / "job.toml").write_text(
        'key = "word"\nfamily = "f"\nregions = 1\nbatch_format = "rows"\n'
        'map = "counting:split"\nreduce = "counting:count"\n'
    )

    done = cli(
        "build", tmp_path / "text.log", "--config", tmp_path / "job.toml", "--output", tmp_path / "out"
    )

    counts = {b"to": 2, b"be": 2, b"or": 1, b"not": 1}
    assert built(tmp_path / "out") == {word: {b"f:n": long(count)} for word, count in counts.items()}
    assert "a hook may print" not in done.stdout


@pytest.mark.parametrize("batch_format", ["pandas", "arrow", "rows"])
def test_reduce_gets_all_records_of_a_key_in_input_order(tmp_path, batch_format):
    rows = [(f"k{number * 7 % 40}", str(number), "x" * 40) for number in range(4000)]

    def join(records):
        table = pa.Table.from_pylist(records) if isinstance(records, list) else pa.table(records)
        result = pa.table({"id": table["id"][:1], "all": [",".join(table["a"].to_pylist())]})
        return result.to_pandas() if batch_format == "pandas" else result

    source = write_tsv(tmp_path / "rows.tsv", rows)
    report = raybulk.build(
        source, tmp_path / "out", reduce=join, batch_format=batch_format, memory="1MiB", **JOB
    )

    joined = {key: ",".join(row[1] for row in rows if row[0] == key) for key in {row[0] for row in rows}}
    assert built(tmp_path / "out") == {
        key.encode(): {b"f:all": text.encode()} for key, text in joined.items()
    }
    assert [(stage["stage"], stage["rows_out"]) for stage in report.stages][:2] == [
        ("read", 4000),
        ("reduce", 40),
    ]


def test_a_group_spans_files_that_store_its_key_differently(tmp_path):
    (tmp_path / "in").mkdir()
    tags = pa.array([[("t", 1)], []], pa.map_(pa.string(), pa.int8()))
    pq.write_table(
        pa.table({"user": pa.array([1, 2], pa.int32()), "n": [1, 2], "tags": tags}), tmp_path / "in/a"
    )
    pq.write_table(pa.table({"n": [10, 20], "user": [1, None]}), tmp_path / "in/b")

    def total(frame):
        return {"id": f"u{frame.user[0]}", "n": int(frame.n.sum()), "first": int(frame.n[0])}

    raybulk.build(tmp_path / "in", tmp_path / "out", reduce=total, reduce_by="user", **JOB)

    sums = {b"u1": (11, 1), b"u2": (2, 2), b"u<NA>": (20, 20)}
    assert built(tmp_path / "out") == {
        key: {b"f:n": long(n), b"f:first": long(first)} for key, (n, first) in sums.items()
    }


def fails(records):
    return records["nothing"]


@pytest.mark.parametrize(
    ("hooks", "cause"),
    [
        ({"map": fails}, r"map hook failed on .*rows\.tsv: KeyError: 'nothing' \(test_hooks\.py, line"),
        ({"reduce": fails}, r"reduce hook failed on id='0000000\d': KeyError"),
        ({"map": lambda frame: None}, "returned None"),
        ({"map": lambda frame: frame.drop(columns="id")}, "map hook's output .* has no field 'id'"),
        ({"map": lambda frame: pd.DataFrame({"id": [""], "a": ["odd"]})}, "record {'id': '', 'a': 'odd'}"),
    ],
)
def test_a_failing_hook_is_explained(tmp_path, hooks, cause):
    with pytest.raises(raybulk.InputError, match=cause):
        raybulk.build(write_tsv(tmp_path / "rows.tsv", numbered_rows(3)), tmp_path / "out", **hooks, **JOB)
