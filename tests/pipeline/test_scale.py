"""The shape of a very large load, made of tiny parts."""

import json
import subprocess
import sys

import pytest

from raybulk.shuffle.sample import Sample
from tests.pipeline.files import as_table, built, numbered_rows, write_tsv

# In a process of its own, so that its memory is this load's.
BUILD = """
import json, os, sys, threading
import psutil, ray, raybulk.shuffle.sorting

def count_objects():
    while not done.wait(0.05):
        sizes.append(psutil.Process().memory_info().rss)
        objects.append(len(ray._private.worker.global_worker.core_worker.get_all_reference_counts()))

os.environ["RAY_ADDRESS"] = sys.argv[1]
raybulk.shuffle.sorting._SPLITS_PER_BLOCK = 1  # or tiny files would share a block
job = {"key": "id", "family": "f", "memory": sys.argv[2]}
raybulk.build("in/0000.tsv", "first", regions=1, **job)
sizes, objects, done = [psutil.Process().memory_info().rss], [], threading.Event()
threading.Thread(target=count_objects).start()
try:
    report = raybulk.build("in", "out", splits=[f"{n * 400:08d}" for n in range(1, 500)], **job)
finally:
    done.set()
print(json.dumps({"grown": max(sizes) - sizes[0], "objects": max(objects), **report.to_dict()}))
"""


# With 64 KiB the input is 150 times the memory, so every block is cut into as many pieces as it ever is.
@pytest.mark.parametrize("memory", ["1GiB", pytest.param("64KiB", marks=pytest.mark.slow)])
def test_2000_blocks_into_500_ranges_keep_objects_and_memory_bounded(ray_session, tmp_path, memory):
    import ray

    rows = numbered_rows(200_000)
    for block in range(2000):
        padded = [(*row[:2], row[2] * 10) for row in rows[block * 100 :][:100]]
        rows[block * 100 : block * 100 + 100] = padded
        write_tsv(tmp_path / f"in/{block:04}.tsv", padded)

    command = [sys.executable, "-c", BUILD, ray.get_runtime_context().gcs_address, memory]
    report = json.loads(subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=True).stdout)

    print({name: report[name] for name in ("grown", "objects", "shuffle", "seconds")})  # for `pytest -s`
    assert report["shuffle"]["blocks"] >= 2000
    assert report["files"] >= 500
    assert report["objects"] < 10_000, "blocks x ranges would be a million"
    assert report["grown"] < 150 * 2**20
    assert built(tmp_path / "out") == as_table(rows)


def test_a_thinned_sample_still_gives_even_ranges():
    sample = Sample()
    for block in range(300):
        sample.add([b"%08d" % (number * 300 + block) for number in range(1000)], 10)

    spread = sample.spread()

    assert len(spread.for_target().keys) < 150_000
    assert spread.size() == pytest.approx(3_000_000, 0.05)
    assert list(map(int, spread.quantiles(4))) == pytest.approx([75_000, 150_000, 225_000], 0.01)
