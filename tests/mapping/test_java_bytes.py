"""Values, key parts and salts have the bytes that Java and HBase's own classes compute."""

import base64
import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from tests.mapping.in_process import keys, stored

rng = random.Random(4)


def integers(bits):
    edge = 2 ** (bits - 1)
    spread = (rng.randrange(-edge, edge) >> rng.randrange(bits) for _ in range(60))
    return [str(number) for number in (0, 1, -1, edge - 1, -edge, *spread)]


LONGS, INTS = integers(64), integers(32)
COUNTS = [text.lstrip("-") for text in LONGS[5:]]
SPECIAL = [
    "0.0",
    "-0.0",
    "1.0",
    "0.1",
    "0.001",
    "1.0E7",
    "9999999.0",
    "1.0E-4",
    "NaN",
    "Infinity",
    "-Infinity",
]
DOUBLES = [*SPECIAL, "4.9E-324", "1.7976931348623157E308"]
DOUBLES += [repr(rng.uniform(-1, 1) * 10 ** rng.randint(-30, 30)) for _ in range(60)]
FLOATS = [*SPECIAL, *(str(np.float32(rng.uniform(-1, 1) * 10 ** rng.randint(-30, 30))) for _ in range(60))]
# Before version 19, Java prints some large numbers with more digits than they need.
PRINTED = [*SPECIAL, *(f"{rng.randint(-99999, 99999)}e{rng.randint(-12, 2)}" for _ in range(60))]
DECIMALS = ["0", "0.00", "-0.10", "1.28", "-1.28", "127", "128", "-129", "1E+5", "1.5e-20", "+7.", "9" * 70]
DECIMALS += [
    str(Decimal(rng.randrange(-(10**30), 10**30) >> rng.randrange(99)).scaleb(-4)) for _ in range(60)
]
# The first has the hashCode Integer.MIN_VALUE.
WORDS = ["polygenelubricants", "a", "Zoë", "日本語", "😀 x", "user-00042"]
WORDS += ["".join(rng.choices("abcXYZ019-é中😀", k=rng.randint(1, 70))) for _ in range(60)]
BLOBS = [rng.randbytes(rng.randint(1, 20)) for _ in range(30)]
SECONDS = [datetime(1900, 1, 1, tzinfo=UTC) + timedelta(seconds=rng.randrange(6 * 10**9)) for _ in range(60)]
MILLIS = [f"{time:%Y-%m-%dT%H:%M:%S}.{rng.choice([0, 500, 7, 123]):03}-03:30" for time in SECONDS]
LOCAL = [f"{time:%Y-%m-%d}T12:30:00" for time in SECONDS if time.year > 1970]


def value(encoding, **job):
    return lambda texts: stored(texts, encoding, job)


def typed(arrow_type, parse, encoding=None):
    return lambda texts: stored(pa.array(map(parse, texts), arrow_type), encoding)


def part(parse=str, **settings):
    return lambda texts: keys({"v": list(map(parse, texts))}, {"field": "v", **settings})


def salt(name, parse=str, **settings):
    return lambda texts: keys({"v": list(map(parse, texts))}, {"salt": name, "of": "v", **settings})


# Java's recipe, the inputs, and our ways to the same bytes.
CASES = [
    ("text", WORDS, value("text"), value(None)),
    ("long", LONGS, value("long"), typed(pa.int64(), int), part(int)),
    ("int", INTS, value("int"), typed(pa.int32(), int), typed(pa.int64(), int, "int")),
    ("short", integers(16), value("short"), typed(pa.int16(), int)),
    ("byte", integers(8), value("byte"), typed(pa.int8(), int, "byte")),
    ("float", FLOATS, value("float"), typed(pa.float32(), float)),
    ("double", DOUBLES, value("double"), typed(pa.float64(), float)),
    ("boolean", ["true", "false", "TRUE"], value("boolean"), typed(pa.bool_(), lambda text: text != "false")),
    ("decimal", DECIMALS, value("decimal")),
    ("decimal", ["0.00", "-1.28", "12345678901234567.80"], typed(pa.decimal128(20, 2), Decimal)),
    ("decimal of a double", PRINTED[:8] + PRINTED[11:], typed(pa.float64(), float, "decimal")),
    ("text of a double", PRINTED, typed(pa.float64(), float, "text")),
    ("text of a float", PRINTED, typed(pa.float32(), float, "text")),
    ("hex", [blob.hex() for blob in BLOBS], value("hex")),
    ("base64", [base64.b64encode(blob).decode() for blob in BLOBS], value("base64")),
    ("escaped", ["a\\x00\\xFFb", "\\x5C", "plain"], value("escaped")),
    ("epoch_millis", MILLIS, value("epoch_millis"), typed(pa.timestamp("us", "UTC"), datetime.fromisoformat)),
    ("epoch_seconds", [time.isoformat() for time in SECONDS], value("epoch_seconds")),
    ("epoch_days", [f"{time:%Y-%m-%d}" for time in SECONDS], value("epoch_days")),
    ("oslo", LOCAL, value("epoch_millis", timezone="Europe/Oslo")),
    ("iso", MILLIS, value("iso")),
    ("ordered_long", LONGS, part(encoding="ordered_long")),
    ("ordered_int", INTS, part(encoding="ordered_int")),
    ("ordered_double", DOUBLES, part(encoding="ordered_double")),
    ("ordered_float", FLOATS, part(encoding="ordered_float")),
    ("descending", LONGS, part(encoding="long", descending=True), part(int, descending=True)),
    ("descending digits", COUNTS, part(int, descending=True, digits=19)),
    ("digits", INTS, part(int, digits=12), part(width=12), part(int, width=12)),
    ("left", INTS, part(width=12, pad=" ", align="left")),
    ("to hex", LONGS, part(int, encoding="hex")),
    ("reversed", WORDS, part(reverse=True)),
    ("md5", WORDS, salt("md5")),
    ("md5 digits", WORDS, salt("md5", digits=5)),
    ("md5 of a long", LONGS, salt("md5", int, digits=32)),
    ("murmur3", WORDS, salt("murmur3")),
    ("guava bucket", WORDS, salt("murmur3", buckets=1000, modulo="floor")),
    ("crc32", WORDS, salt("crc32", digits=8)),
    ("crc32 bucket", WORDS, salt("crc32", buckets=200)),
    ("abs", WORDS, salt("java_hash", buckets=100, digits=2)),
    ("abs", LONGS, salt("java_hash", int, buckets=100, digits=2)),
    ("mask", WORDS, salt("java_hash", buckets=37, modulo="mask")),
    ("floor", WORDS, salt("java_hash", buckets=1000, modulo="floor", bytes=4)),
]  # fmt: skip


@pytest.fixture(scope="module")
def from_java(java):
    asked = [(recipe, text) for recipe, texts, *_ in CASES for text in texts]
    lines = "".join(f"{recipe}\t{text}\n" for recipe, text in asked)
    printed = java(str(Path(__file__).with_name("JavaBytes.java")), input=lines).stdout
    return dict(zip(asked, map(bytes.fromhex, printed.splitlines()), strict=True))


@pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])
def test_bytes_equal_javas(from_java, case):
    recipe, texts, *ways = case
    for way in ways:
        assert list(zip(texts, way(texts), strict=True)) == [
            (text, from_java[recipe, text]) for text in texts
        ]
