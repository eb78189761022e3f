import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from raybulk.errors import StorageError
from raybulk.run.folder import RunFolder
from raybulk.run.lock import RunBusyError
from raybulk.run.manifest import Manifest
from raybulk.target import DataFile

FILE = DataFile("f/a", "f", b"\x00a", b"\xffz", 2, 4, 100, 2**64 - 1, ("f/b",), 7)
MANIFEST = Manifest("run", "hdfs://nn/staging", [FILE], {"splits": []}, 5, {"rows_read": 2}, True)


def test_a_manifest_comes_back_as_sealed(tmp_path):
    run = RunFolder(tmp_path / "run")
    assert run.manifest() is None
    run.seal(MANIFEST)
    assert pickle.loads(pickle.dumps(run)).manifest() == MANIFEST


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 2}', "upgrade raybulk"),
        ('{"format": 1}', "damaged"),
        ("[1]", "damaged"),
        ("{", "damaged"),
    ],
)
def test_a_newer_or_damaged_manifest_is_refused(tmp_path, text, message):
    (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(StorageError, match=message):
        RunFolder(tmp_path).manifest()


def test_the_journal_keeps_order_and_every_parallel_entry(tmp_path):
    journal = RunFolder(tmp_path).journal
    assert journal.entries() == []
    journal.append("first")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: journal.append("middle", n=n), range(20)))
    journal.append("last")
    first, *middle, last = journal.entries()
    assert (first["step"], last["step"]) == ("first", "last")
    assert sorted(entry["n"] for entry in middle) == list(range(20))


HOLD = """
import sys
from raybulk.run.folder import RunFolder
with RunFolder(sys.argv[1]).lock():
    print("held", flush=True)
    sys.stdin.read()
"""


def test_a_living_holder_keeps_the_lock_and_a_killed_one_does_not(tmp_path):
    command = [sys.executable, "-c", HOLD, str(tmp_path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"held\n"
        with pytest.raises(RunBusyError, match="another process"), RunFolder(tmp_path).lock():
            pass
        holder.kill()
    with RunFolder(tmp_path).lock():
        pass
