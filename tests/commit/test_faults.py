"""Each fault ends with exactly the cells and versions of an unbroken run."""

import signal
import socket
import threading
from contextlib import suppress

import pytest

import raybulk
from raybulk import storage
from raybulk.errors import PartialLoadError
from raybulk.hbase.model import Server
from raybulk.hbase.rpc import wire
from raybulk.hbase.rpc.errors import ReplyLostError
from tests.commit.tables import (
    as_returned,
    assert_holds_exactly,
    leftovers,
    make_table,
    moments,
    puts,
    returned,
    run_command,
    write_files,
    write_two_families,
)


def test_killed_at_each_journal_step_and_resumed(cluster, thrift, commit, tmp_path):
    def write(number):
        files = {f"{family}/x": puts([number, 99 - number], family, (1, 2)) for family in "ab"}
        return write_files(tmp_path / f"files-{number}", files)

    make_table(cluster, configuration={"hbase.hstore.blockingStoreFiles": "100"})
    cells = write(0)
    steps = moments(commit(tmp_path / "files-0").run_dir)
    assert [step.split("-")[1] for step in steps[::2]] == ["cut", "prepared", "loaded", "cleaned"]

    for number, moment in enumerate(steps, 1):
        cells += write(number)
        run = tmp_path / f"killed-{number}"
        arguments = ("commit", tmp_path / f"files-{number}", "--to", cluster.url, "--run-dir", run)
        assert run_command(*arguments, die_at=moment).returncode == -signal.SIGKILL
        raybulk.resume(run)
        assert returned(thrift, cluster.url.table) == as_returned(cells), moment

    # Killed between asking for a token and journalling it, a run cannot know of that empty folder.
    [token] = leftovers(cluster)
    assert storage.storage_for(token).list(token) == []
    storage.storage_for(token).delete(token)
    assert_holds_exactly(cluster, thrift, cells)


def test_a_region_splits_under_the_load_call(cluster, thrift, commit, tmp_path, before_first_load):
    cells = write_two_families(tmp_path / "files")
    make_table(cluster)
    before_first_load(
        lambda region, *_: cluster.admin.split(region.table, b"070" if region.start_key else b"020")
    )

    assert commit(tmp_path / "files")["files_recut"] == 2

    assert len(cluster.regions(cluster.url.table)) == 3
    assert_holds_exactly(cluster, thrift, cells)


def test_regions_merge_under_the_load_call(cluster, thrift, commit, tmp_path, before_first_load):
    cells = write_two_families(tmp_path / "files")
    make_table(cluster)
    before_first_load(lambda region, *_: cluster.admin.merge(*cluster.regions(region.table)))

    assert commit(tmp_path / "files")["files_recut"] == 0

    assert len(cluster.regions(cluster.url.table)) == 1
    assert_holds_exactly(cluster, thrift, cells)


class ReplyDropper:
    """Passes connections on to their servers, and hangs up on the reply to the first load call."""

    def __init__(self, connect):
        self._connect, self.dropped = connect, 0
        self._is_armed = threading.Lock()

    def connect(self, server, *arguments):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            near = self._connect(Server(*listener.getsockname()), *arguments)
            client, _ = listener.accept()
        far, doomed = self._connect(server, *arguments), threading.Event()
        far.settimeout(None)
        for pump in (self._calls, self._replies):
            threading.Thread(target=pump, args=(client, far, doomed), daemon=True).start()
        return near

    def _calls(self, client, far, doomed):
        with suppress(OSError):
            while data := client.recv(1 << 16):
                if b"BulkLoadHFile" in data and self._is_armed.acquire(blocking=False):
                    doomed.set()
                far.sendall(data)
            far.shutdown(socket.SHUT_RDWR)

    def _replies(self, client, far, doomed):
        with client, far, suppress(OSError):
            while (data := far.recv(1 << 16)) and not doomed.is_set():
                client.sendall(data)
            self.dropped += doomed.is_set()
            client.shutdown(socket.SHUT_RDWR)


def test_a_proxy_drops_the_reply(cluster, thrift, commit, tmp_path, monkeypatch):
    cells = write_two_families(tmp_path / "files")
    make_table(cluster)
    proxy = ReplyDropper(wire.connect)
    monkeypatch.setattr(wire, "connect", proxy.connect)

    assert commit(tmp_path / "files")["load_calls"] == 2

    assert proxy.dropped == 1
    assert_holds_exactly(cluster, thrift, cells)


def stop_after(disturb):
    def disturb_and_stop(region, files, token):
        disturb(files[0][1], f"{token}/{files[0][0]}")
        raise KeyboardInterrupt

    return disturb_and_stop


def strand(url, token_folder):
    """What a server has done when it dies in the middle of a call."""
    hdfs = storage.storage_for(url)
    hdfs.make_dirs(token_folder)
    hdfs.rename(url, f"{token_folder}/{url.rpartition('/')[2]}")


def test_a_stranded_file_is_put_back_by_abort_and_loaded_by_resume(
    cluster, thrift, commit, tmp_path, hdfs_folder, before_first_load
):
    cells = write_files(hdfs_folder, {"a/x": puts(range(9))})
    make_table(cluster, ())
    for run, finish in (("run-0", raybulk.abort), ("run-1", raybulk.resume)):
        before_first_load(stop_after(strand))
        with pytest.raises(KeyboardInterrupt):
            commit(hdfs_folder, move=True)
        assert storage.storage_for(hdfs_folder).stat(f"{hdfs_folder}/a/x") is None
        finish(tmp_path / run)

    assert_holds_exactly(cluster, thrift, cells)


def test_a_deleted_file_is_not_taken_for_loaded(cluster, commit, tmp_path, before_first_load, monkeypatch):
    write_files(tmp_path / "files", {"a/x": puts(range(9))})
    make_table(cluster, ())
    monkeypatch.setattr("raybulk.hbase.load.loader._SETTLING_SECONDS", 0.1)
    before_first_load(stop_after(lambda url, _: storage.storage_for(url).delete(url)))
    with pytest.raises(KeyboardInterrupt):
        commit(tmp_path / "files")

    with pytest.raises(
        PartialLoadError, match="has gone from staging, and the table does not hold its cells"
    ):
        raybulk.resume(tmp_path / "run-0")

    raybulk.abort(tmp_path / "run-0")
    assert leftovers(cluster) == []


def test_a_file_that_a_server_renamed_and_never_listed_is_sent_again(
    cluster, thrift, commit, tmp_path, monkeypatch
):
    cells = write_files(tmp_path / "files", {f"a/{row}": puts([row], "a", (1, 2)) for row in range(3)})
    make_table(cluster, (), {"hbase.store.file-tracker.impl": "FILE"})
    bulk_load = type(cluster).bulk_load

    def die_before_listing(self, region, files, *_, **__):
        monkeypatch.setattr(type(cluster), "bulk_load", bulk_load)
        store = f"{cluster.file_system_url()}/data/default/{cluster.url.table}/{region.encoded_name}/a"
        storage.storage_for(store).make_dirs(store)
        storage.storage_for(store).rename(files[0][1], f"{store}/{'0' * 32}_SeqId_9_")
        raise ReplyLostError("the server died")

    monkeypatch.setattr(type(cluster), "bulk_load", die_before_listing)
    assert commit(tmp_path / "files")["load_calls"] == 2
    assert_holds_exactly(cluster, thrift, cells)
