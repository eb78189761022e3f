import itertools
import threading

import pytest

import raybulk
from raybulk.hbase.client import Cluster


@pytest.fixture
def cluster(hbase_url, table_name):
    """A client whose URL names a table that does not exist yet."""
    with Cluster(f"{hbase_url}/{table_name}") as client:
        yield client


@pytest.fixture
def commit(cluster, tmp_path):
    """Commits a folder to that table. Runs are in `tmp_path`: run-0, run-1 and so on."""
    runs = (tmp_path / f"run-{number}" for number in itertools.count())
    return lambda folder, **settings: raybulk.commit(
        str(folder), str(cluster.url), run_dir=next(runs), **settings
    )


@pytest.fixture
def before_first_load(monkeypatch):
    """Runs a function with the first load call's region, files and token, just before that call is sent."""
    bulk_load, lock = Cluster.bulk_load, threading.Lock()

    def arrange(disturb):
        waiting = [disturb]

        def disturbed(self, *call, **options):
            with lock:
                if waiting:
                    waiting.pop()(*call)
            return bulk_load(self, *call, **options)

        monkeypatch.setattr(Cluster, "bulk_load", disturbed)

    return arrange
