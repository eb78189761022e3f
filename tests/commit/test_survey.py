"""Folders as other tools leave them. None of these needs a server."""

import pytest

from raybulk.errors import InputError
from raybulk.hbase import hfile
from raybulk.hbase.survey import survey
from tests.commit.tables import flip_byte, puts, write_files


def test_takes_a_folder_per_reducer_and_passes_over_only_markers(tmp_path):
    files = {"part-r-00000/a/x": puts(range(5)), "part-r-00001/_b/x": puts([7], "_b"), "a/empty": []}
    write_files(tmp_path, files)
    for marker in ("_SUCCESS", "part-r-00000/_SUCCESS", "a/.x.crc", "_logs/history/job"):
        (tmp_path / marker).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / marker).touch()

    found = survey(str(tmp_path))

    listed = [(file.path, file.family, file.first_key, file.last_key, file.cells) for file in found.files]
    assert listed == [
        ("part-r-00000/a/x", "a", b"000", b"004", 5),
        ("part-r-00001/_b/x", "_b", b"007", b"007", 1),
    ]
    assert found.empty_files == 1


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("a/notes.txt", "notes.txt"),
        ("stray", "out of place"),
        ("_temporary/0/a/y", "has not finished"),
        ("a/.tmp/x.bottom", "may hold cells"),
        ("p/q/a/y", "out of place"),
    ],
)
def test_refuses_what_it_cannot_account_for(tmp_path, path, cause):
    write_files(tmp_path, {"a/x": puts(range(5))})
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_text("not an HFile")
    with pytest.raises(InputError, match=cause):
        survey(str(tmp_path))


def test_refuses_a_renamed_family(tmp_path):
    hfile.write(f"{tmp_path}/new/x", b"old", puts([1], "old"))
    with pytest.raises(InputError, match="cells of the family 'old'"):
        survey(str(tmp_path))


def test_refuses_to_mix_tables(tmp_path):
    write_files(tmp_path, {"orders/a/x": puts([1]), "users/a/x": puts([2])})
    with pytest.raises(InputError, match=r"several tables \(orders, users\)"):
        survey(str(tmp_path))


@pytest.mark.parametrize("depth", [None, "checksums"])
def test_finds_a_flipped_byte_in_a_late_block(tmp_path, depth):
    write_files(tmp_path, {"a/x": puts(range(999))}, {"block_size": 1024})
    flip_byte(f"{tmp_path}/a/x", 20_000)
    with pytest.raises(InputError, match=r"a/x.*checksum"):
        survey(str(tmp_path), depth)
