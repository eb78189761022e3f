import random
import zlib
from pathlib import Path

import pyarrow as pa
import pytest

from raybulk.errors import InputError
from raybulk.sources.sequence_header import SequenceHeader
from tests.sources.reading import batches, plan, rows, write

CODECS = ["Default", "BZip2", "Snappy", "Lz4"]
LAYOUTS = ["none", *(f"{unit}-{codec}Codec" for unit in ("RECORD", "BLOCK") for codec in CODECS)]
BYTES = "org.apache.hadoop.io.BytesWritable"


@pytest.fixture(scope="module")
def written(java, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sequence")
    java(str(Path(__file__).with_name("WriteSequenceFiles.java")), str(folder))
    return folder


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("split", [1 << 30, 3000, 41])
def test_each_layout_however_it_is_split(written, name, split):
    assert rows(written / name, ["key"], split=split) == [
        {"key": n, "value": "é" * (n % 100)} for n in range(300)
    ]


def test_parts_share_the_records(written):
    counts = [
        sum(batch.data.num_rows for batch in part.read())
        for part in plan(written / "none", (), split=9000).splits
    ]
    assert len(counts) == 4 and min(counts) > 30


def test_values_larger_than_a_chunk(written):
    assert [row["value"] for row in rows(written / "large", ())] == ["ab" * (n << 20) for n in range(3)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("VLong", pa.array([0, 127, 128, -112, -113, 2**63 - 1, -(2**63)])),
        ("VInt", pa.array([-(2**31)], "int32")),
        ("Int", pa.array([-70000], "int32")),
        ("Short", pa.array([-300], "int16")),
        ("Byte", pa.array([-3], "int8")),
        ("Boolean", pa.array([True, False])),
        ("Float", pa.array([-1.5], "float32")),
        ("Double", pa.array([-0.1])),
        ("Bytes", pa.array([b"", b"\0"])),
    ],
)
def test_writables_keep_their_types(written, name, expected):
    [batch] = batches(written / name, ["value"])
    assert pa.record_batch(batch.data) == pa.record_batch({"value": expected})


@pytest.mark.parametrize(
    ("name", "cause", "value"),
    [("latin", "not UTF-8", b"\xe9"), ("array", "ArrayWritable', which is not", b"\0\0\0\1\0\0\0\5")],
)
def test_what_cannot_be_decoded_is_offered_as_bytes(written, name, cause, value):
    with pytest.raises(InputError, match=f"{name}: .*{cause}.*--encoding bytes"):
        plan(written / name, ())
    assert rows(written / name, (), encoding="bytes") == [{"value": value}]


def test_a_file_without_records(written):
    assert rows(written / "empty", ["value"]) == []


def test_an_export_gives_cell_records(written):
    cells = rows(written / "export", ["row"], split=2000)
    assert len(cells) == 200
    assert [tuple(cell.values()) for cell in cells[-2:]] == [
        (b"r99", "f", b"", 7, "DeleteFamily", b"", b""),
        (b"r99", "f", b"\xff", 1 << 50, "Put", b"v99", b"\0\x09\x08" + (9).to_bytes(8)),
    ]
    with pytest.raises(InputError, match=r"no field 'id'.*an HBase export, for --cell-records"):
        plan(written / "export")


def test_partition_fields_and_the_place_of_a_bad_record(written, tmp_path):
    path = write(tmp_path / "day=7/part-r-00000.snappy", (written / "BLOCK-SnappyCodec").read_bytes())
    assert rows(path, ["key", "day"])[1] == {"key": 1, "value": "é", "day": "7"}
    [batch] = batches(path, ["key"])
    assert batch.rejects([(4, "key", "is even")]).describe_first().endswith("record 5, field 'key': is even")


@pytest.mark.parametrize("name", [*LAYOUTS, "export", "VLong"])
def test_damage_is_an_error_naming_the_file(written, tmp_path, name):
    whole, path, generator = (written / name).read_bytes(), tmp_path / "a.seq", random.Random(name)
    for length in (2, 30, 400, len(whole) - 1):
        with pytest.raises(InputError, match=r"a\.seq: .*(truncated|not a SequenceFile)"):
            rows(write(path, whole[:length]), ())
    refused = 0
    for _ in range(100):
        damaged = bytearray(whole)
        at = generator.randrange(min(len(whole), generator.choice([700, 1 << 20])))
        damaged[at : at + generator.randrange(3)] = generator.choices(
            b"\0\1\x7f\x80\x88\xff", k=generator.randrange(5)
        )
        try:
            rows(write(path, damaged), (), split=generator.choice([5000, 1 << 20]))
        except InputError as error:
            assert str(error).startswith(str(path)) and str(error).isprintable()
            refused += 1
    assert refused


def test_a_record_past_the_limit_is_refused(tmp_path):
    def file(codec, length, value):
        header = SequenceHeader((BYTES, BYTES), codec, False, bytes(16)).to_bytes()
        return write(tmp_path / "a.seq", header + length.to_bytes(4) + (4).to_bytes(4) + bytes(4) + value)

    with pytest.raises(InputError, match="larger than the limit of 256 MiB"):
        rows(file(None, 2**31 - 1, b""), ())
    packer = zlib.compressobj()
    mebibyte = packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)
    endless = mebibyte + mebibyte[2:] * 4000
    with pytest.raises(InputError, match="larger than the limit of 256 MiB"):
        rows(file("org.apache.hadoop.io.compress.DefaultCodec", 4 + len(endless), endless), ())


def test_an_unknown_codec_is_named(tmp_path):
    header = SequenceHeader((BYTES, BYTES), "com.hadoop.compression.lzo.LzoCodec", True, bytes(16))
    with pytest.raises(InputError, match="LzoCodec', which is none of zlib, gzip"):
        plan(write(tmp_path / "a", header.to_bytes()), ())


def test_public_sequencefiles(shared_data):
    paths = sorted((shared_data / "sequencefiles").glob("*.sequencefile"))
    assert len(paths) == 11
    for path in paths:
        assert rows(path, ["key"]) == [
            {"key": b"Alice", "value": b"Practice"},
            {"key": b"Bob", "value": b"Hope"},
        ]
    with pytest.raises(InputError, match=r"exportedTableIn94Format: was exported by HBase 0\.94"):
        plan(shared_data / "sequencefiles/exportedTableIn94Format", ())
