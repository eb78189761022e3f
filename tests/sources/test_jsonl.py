import json
import random

import pytest

from raybulk.errors import InputError
from tests.sources.reading import batches, plan, read, rows, write


def test_values_are_kept_as_typed(tmp_path):
    text = '{"id": 1.50, "big": 12345678901234567890123, "s": "a\\u00e9\\n", "b": true, '
    text += '"n": null, "o": {"x": [1]}}'
    assert rows(write(tmp_path / "a.jsonl", text)) == [
        {
            "id": "1.50",
            "big": "12345678901234567890123",
            "s": "aé\n",
            "b": "true",
            "n": None,
            "o": '{"x": [1]}',
        }
    ]


@pytest.mark.parametrize(
    "text",
    [
        '{"id": 1, "v": "é"}\n{"id": 2}\n',
        '\ufeff{"id": 1, "v": "é"}\r\n\r\n  {"id": 2}',
        '{"id": 1, "v": "é"}\r{"id": 2}\r',
        '{"v": "\\u00e9", "id": "1"}\n{"id": 2, "v": null}\n',
        '{"id": 1, "v": "é"}\n\ufeff{"id": 2}\n',
    ],
)
def test_ordinary_files_read_as_clean_ones(tmp_path, text):
    assert rows(write(tmp_path / "a.ndjson", text), ["id", "v"]) == [
        {"id": "1", "v": "é"},
        {"id": "2", "v": None},
    ]


def test_dotted_paths(tmp_path):
    path = write(
        tmp_path / "a.jsonl", '{"u": {"home": {"zip": "00501"}, "n": 1}}\n{"u": null}\n{"u.home.zip": 2}'
    )
    assert [row["u.home.zip"] for row in rows(path, ["u.home.zip"], others=False)] == ["00501", None, "2"]
    assert rows(path, ["u.home.zip"])[0] == {"u.home.zip": "00501", "u.n": "1"}
    with pytest.raises(InputError, match=r"no field 'u.home.zipp' \(did you mean 'u.home.zip'\?\)"):
        plan(path, ["u.home.zipp"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"id": 2', "line 2: is not valid JSON"),
        (b'{"id": 2} {"id": 3}', "line 2: is not valid JSON: trailing characters"),
        (b'{"id": -Infinity}', "JSON has no NaN or Infinity"),
        (b'{"id": NaN}', "JSON has no NaN or Infinity"),
        (b"7", "line 2: is not a JSON object"),
        (b'{"id": 2, "id": 3}', "line 2, field 'id': appears twice"),
        (b'{"id": "\xe9"}', "line 2: is not UTF-8"),
        (b'{"id": ' + b"[" * 100_000 + b"]" * 100_000 + b"}", "nested deeper than the limit of 100"),
        (json.dumps(dict.fromkeys(range(100_001))).encode(), "more keys than the limit of 100000"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_line_costs_only_itself(tmp_path, line, message):
    good, bad = read(write(tmp_path / "a.jsonl", b'{"id": 1}\n' + line + b'\n{"id": 4}\n'))
    assert good == [{"id": "1"}, {"id": "4"}]
    assert message in bad[0]


def test_an_array_is_refused_at_planning(tmp_path):
    with pytest.raises(InputError, match="is a JSON array"):
        plan(write(tmp_path / "a.json", '[\n{"id": 1}\n]'))


def test_damaged_lines_are_read_as_python_reads_them(tmp_path):
    generator, lines = random.Random(3), []
    for _ in range(3000):
        line = bytearray('{"id": "a\\"é", "o": {"p": [1, {"q": "}"}]}, "n": -1.5e3}'.encode())
        at = generator.randrange(len(line))
        line[at : at + generator.randrange(3)] = generator.choices(
            b'{}[]",:\\ 1e\xc3', k=generator.randrange(3)
        )
        lines.append(bytes(line))

    def parsed(line):
        try:
            return json.loads(line.decode())
        except ValueError:
            return None

    path = write(tmp_path / "a.jsonl", b"\n".join(lines))
    assert read(path, others=False, split=5000)[0] == [
        {"id": row.get("id")} for row in map(parsed, lines) if row
    ]
    rejected = b"".join(batch.rejects([]).rows for batch in batches(path, split=5000))
    assert rejected.splitlines() == [line for line in lines if not parsed(line)]
