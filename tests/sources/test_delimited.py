import csv
import io
import json
import pickle
import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raybulk.errors import InputError
from tests.sources.reading import batches, plan, read, rows, write

CLEAN = [{"id": "00501", "name": "Zoë"}, {"id": "2", "name": ""}]


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n00501,Zoë\n2,\n",
        "\ufeffid,name\n00501,Zoë\n2,\n",
        "id,name\r\n00501,Zoë\r\n2,\r\n",
        "id,name\r00501,Zoë\r2,\r",
        "id,name\r\n00501,Zoë\n2,",
        "\n\nid,name\n\n00501,Zoë\n   \n,\n2,\n\r\n\n",
        "id;name\n00501;Zoë\n2;\n",
        "id|name\n00501|Zoë\n2|\n",
        "id\x01name\n00501\x01Zoë\n2\x01\n",
        " ID , Name \n00501,Zoë\n2,\n",
        "id, name\n00501, Zoë\n2, \n",
        'id, name\n00501,"Zoë"\n2,\n',
        '"id", "name"\n"00501", "Zoë"\n"2", ""\n',
        "Towns\nas of today,\n,\nid,name\n00501,Zoë\n2,\n",
        "sep=;\nid;name\n00501;Zoë\n2;\n",
        '"id","name"\r\n"00501","Zoë"\r\n"2",""',
        "id,name,\n00501,Zoë,\n2,,\n",
        "name,id\nZoë,00501\n,2\n",
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.CSV", "part-00000"])
def test_ordinary_files_read_as_clean_ones(tmp_path, text, name):
    assert rows(write(tmp_path / name, text), ["id", "name"]) == CLEAN


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "utf-8-sig"])
def test_a_stated_encoding(tmp_path, encoding):
    path = write(tmp_path / "a.tsv", "id\tname\n00501\tZoë\n2\t\n".encode(encoding))
    assert rows(path, encoding=encoding) == CLEAN


def test_bytes_are_kept_when_asked(tmp_path):
    path = write(tmp_path / "a.tsv", b"id\tv\n\xff\t\x80\n")
    assert rows(path, encoding="bytes") == [{"id": b"\xff", "v": b"\x80"}]


@pytest.mark.parametrize(
    ("given_as", "separator"), [("||", "||"), ("§", "§"), (r"\x02", "\x02"), ("tab", "\t")]
)
@pytest.mark.parametrize("quoting", [True, False])
def test_any_separator(tmp_path, given_as, separator, quoting):
    quote = '"' * quoting
    path = write(tmp_path / "a.txt", f"id{separator}v\n{quote}a©{quote}{separator}|x¢\n")
    assert rows(path, separator=given_as, quoting=quoting) == [{"id": "a©", "v": "|x¢"}]


def test_only_a_padded_file_loses_the_space_after_a_separator(tmp_path):
    padded = write(tmp_path / "a.csv", 'id, a, b\n1, x,"y, z"\n2,  x, "y"\n')
    assert [tuple(row.values()) for row in rows(padded, split=9)] == [("1", "x", "y, z"), ("2", " x", "y")]
    for text in ("id,a\n1, x\n", "id, a\n0,w\n1, x\n"):
        assert rows(write(tmp_path / "b.csv", text))[-1] == {"id": "1", "a": " x"}


def test_names_stand_for_a_header(tmp_path):
    assert rows(write(tmp_path / "a.tsv", "00501\tZoë\n2\t\n"), names="id,name") == CLEAN
    assert rows(write(tmp_path / "b.csv", "ID;name\n00501;Zoë\n2;\n"), names="id,name") == CLEAN
    assert (
        rows(write(tmp_path / "c.csv", "x,y,z\n00501,a,Zoë\n2,b,\n"), names="id,,name", skip_lines=1) == CLEAN
    )


def test_only_named_fields_are_read_unless_others_are_wanted(tmp_path):
    path = write(tmp_path / "a.csv", b"x,id,x,\n\xff,1,2,3\n")
    assert rows(path, others=False) == [{"id": "1"}]


def test_null_markers_count_only_outside_quotes(tmp_path):
    path = write(tmp_path / "a.csv", 'id,v\n1,\\N\n2,"\\N"\n3,\n')
    assert [row["v"] for row in rows(path, null_markers="\\N")] == [None, "\\N", ""]


def test_files_are_matched_by_name(tmp_path):
    write(tmp_path / "a.csv", "id,name\n00501,Zoë\n")
    write(tmp_path / "b.tsv", "NAME\tId\n\t2\n")
    assert rows(tmp_path) == CLEAN


def test_a_stray_quote_in_a_tsv_is_text(tmp_path):
    path = write(tmp_path / "a.tsv", 'id\tv\n1\t"open\n2\t5" disk\n3\tshut"\n')
    assert [row["v"] for row in rows(path)] == ['"open', '5" disk', 'shut"']


def test_a_stray_quote_in_a_csv_costs_one_row(tmp_path):
    good, bad = read(write(tmp_path / "a.csv", 'id,v,w\n1,"abc,3\n2,"x",4\n3,5" disk,6\n'))
    assert [row["v"] for row in good] == ["x", '5" disk']
    assert "a.csv, line 2: a quoted field does not end at a separator" in bad[0]


def test_a_tsv_field_in_quotes_needs_a_decision(tmp_path):
    path = write(tmp_path / "a.tsv", 'id\tv\n1\t"a ""b"""\n')
    assert "line 2, field 'v': is wrapped in quotes; use --quoting" in read(path)[1][0]
    assert rows(path, quoting=True)[0]["v"] == 'a "b"'
    assert rows(path, quoting=False)[0]["v"] == '"a ""b"""'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"id,v\n1,2\n\n3\n", "line 4: has 1 field, not 2"),
        (b'id,v\n"1\n\n",2\n3,4,\n', "line 5: has 3 fields, not 2"),
        (b'id,v\n1,"2",3\n', "line 2: has more fields than there are names"),
        (
            b"title\nid,v\n1,Zo\xeb\n",
            "line 3, field 'v': is not UTF-8; state the file's encoding with --encoding",
        ),
        (b'id,v\n1,"2\n', "line 2: a quote is not closed"),
        (b"id,v\n1,2\n\xef\xbb\xbfid,v\r\n", "line 3: repeats the header"),
        (b",id\n0,1\n", "line 2: field 1 has a value but no name"),
    ],
)
def test_a_bad_row_is_placed_and_explained(tmp_path, content, message):
    assert message in read(write(tmp_path / "a.csv", content))[1][0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "title\nidd;name\n1;2\n", r"no field 'id' \(did you mean 'idd'\?\)"),
        ("a.csv", "1,x\n2,y\n", "its fields are '1', 'x'; use --names"),
        ("a.csv", "1,x\nid,y\n2,z\n", "line 1: looks like a row.*--skip-lines 1"),
        ("a.csv", "id:v\n1:2\n", "no field 'id'"),
        ("a.csv", "id,v,v\n1,2,3\n", "has 2 fields named 'v'"),
        ("a.tsv", '"id"\t"v"\n"1"\t"2"\n', "line 1: has fields wrapped in quotes; use --quoting"),
        ("a.csv", "id,v\n".encode("utf-16"), "--encoding, such as utf-16"),
        ("a.csv", "id,v\n".encode("utf-16-le"), "--encoding"),
        ("a.csv", "id,prénom\n".encode("cp1252"), "--encoding"),
        ("a.txt", '{"id": 1}\n', "--format jsonl"),
        ("a.tsv", "id" + "\t" * 100_001, "more fields than the limit"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_file_that_cannot_be_read_is_refused_at_planning(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        plan(write(tmp_path / name, content))


@pytest.mark.parametrize("content", ["", "\n\n", "id,v", "\ufeff"])
def test_a_file_without_rows(tmp_path, content):
    assert rows(write(tmp_path / "a.csv", content)) == []


def test_plain_lines(tmp_path):
    path = write(tmp_path / "access.log", 'GET "/a"\t1\r\n\n"b"')
    assert rows(path, ()) == [{"line": 'GET "/a"\t1'}, {"line": '"b"'}]


def test_a_line_past_the_limit_is_refused(tmp_path):
    path = write(tmp_path / "a.tsv", "id\tv\n" + "1\t2\n" * 20_000)
    with path.open("r+b") as file:
        file.truncate(1 << 40)
    with pytest.raises(InputError, match="line 20002: is longer than the limit of 64 MiB"):
        rows(path, split=1 << 50)


def test_long_fields_cross_chunks(tmp_path):
    value = "line\n" * 700_000
    path = write(tmp_path / "a.csv", f'id,v\n1,"{value}"\n2,x\n3,"{value}"')
    assert [row["v"] for row in rows(path, split=1 << 20)] == [value, "x", value]


def test_line_numbers_hold_in_a_late_split(tmp_path):
    lines = [f"{n}\t{'x' * 40}\n" for n in range(2, 100_000)]
    lines[87_654 - 2] = "bad\n"
    path = write(tmp_path / "a.tsv", "id\tv\n" + "".join(lines))
    assert len(plan(path, split=2 << 20).splits) == 2
    [batch] = [batch for batch in batches(path, split=2 << 20) if batch.unparsed]
    assert "line 87654: has 1 field" in batch.rejects([]).describe_first()


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(st.tuples(*[st.text('a,"\n\r é', max_size=6)] * 2), max_size=12), st.integers(1, 40))
def test_any_split_of_a_csv_gives_the_rows_that_were_written(tmp_path_factory, values, split):
    expected = [{"a": a, "id": "k", "b": b} for a, b in values]
    text = io.StringIO()
    writer = csv.DictWriter(text, ["a", "id", "b"])
    writer.writeheader()
    writer.writerows(expected)
    path = write(tmp_path_factory.getbasetemp() / "any.csv", text.getvalue())
    assert rows(path, split=split) == expected


@pytest.mark.parametrize("options", [{}, {"quoting": False}, {"separator": ",a"}, {"format": "importtsv"}])
def test_noise_gives_the_same_rows_and_rejects_however_it_is_split(tmp_path, options):
    generator = random.Random(5)
    pieces = [b"a", b"a", b",", b",", b"\t", b'"', b'"', b"\n", b"\n", b"\r", b"\xc3", b"\xa9"]

    def outcome(split):
        settings = {"names": "id,v", "separator": ",", "split": split, **options}
        rejected = b"".join(batch.rejects([]).rows for batch in batches(path, **settings))
        return read(path, **settings)[0], rejected

    for _ in range(100):
        path = write(tmp_path / "a.csv", b"".join(generator.choices(pieces, k=80)))
        assert outcome(generator.randint(3, 30)) == outcome(1 << 20)


def test_csv_spectrum(shared_data):
    paths = sorted((shared_data / "csv-spectrum/csvs").iterdir())
    assert len(paths) == 11
    for path in paths:
        expected = json.loads((shared_data / f"csv-spectrum/json/{path.stem}.json").read_text())
        assert rows(path, list(expected[0])[:1]) == expected


def test_text_is_read_without_heavy_imports(tmp_path):
    split = pickle.dumps(plan(write(tmp_path / "day=1/a.tsv", "id\n1\n"), ["id", "day"]).splits[0])
    script = (
        "import pickle, sys; [batch] = pickle.load(sys.stdin.buffer).read();"
        "print(batch.data.num_rows, {'pyarrow', 'pydantic', 'ray', 'numpy'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], input=split, capture_output=True, check=True)
    assert done.stdout == b"1 set()\n"
