"""The local disk, HDFS and S3 behave alike."""

import io
import os
import pickle
import subprocess
import sys
import time

import pytest

from raybulk import storage
from raybulk.errors import UsageError
from raybulk.sandbox.processes import free_port
from raybulk.storage import access, storage_for

DATA = bytes(range(256)) * 20_000  # more than one buffer of a copy


@pytest.fixture
def local_folder(tmp_path):
    return str(tmp_path / "folder")


@pytest.fixture(params=["local_folder", "hdfs_folder", "s3_folder"])
def folder(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").write_bytes(DATA)
    return str(tmp_path / "source")


@pytest.fixture
def no_site_files(monkeypatch):
    monkeypatch.setattr(access, "_sites", {})
    for name in ("HADOOP_CONF_DIR", "HADOOP_HOME", "HBASE_CONF_DIR", "HBASE_HOME"):
        monkeypatch.delenv(name, raising=False)


def write_site(path, settings):
    entries = (f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items())
    path.write_text(f"<configuration>{''.join(entries)}</configuration>")


def nameservice(name, address):
    return {
        "fs.defaultFS": f"hdfs://{name}",
        "dfs.nameservices": name,
        f"dfs.ha.namenodes.{name}": "down,up",
        f"dfs.namenode.rpc-address.{name}.down": f"127.0.0.1:{free_port()}",
        f"dfs.namenode.rpc-address.{name}.up": address,
    }


def test_a_file_from_its_making_to_its_end(folder, source):
    files, url = storage_for(folder), f"{folder}/a/é #1%20?.gz"
    copied = storage.copy(source, url)
    assert (copied.url, copied.size, copied.is_dir) == (url, len(DATA), False)
    assert abs(copied.modified_ns / 1e9 - time.time()) < 600
    assert [(entry.name, entry.is_dir) for entry in files.list(folder)] == [("a", True)]
    assert [entry.url for entry in files.list(f"{folder}/a")] == [url]

    with files.open(url) as reader:
        assert reader.read() == DATA
        assert reader.seek(-3, io.SEEK_END) == len(DATA) - 3
        assert (reader.read(100), reader.read(1)) == (DATA[-3:], b"")
        reader.seek(1000)
        assert reader.read(2_000_000) == DATA[1000:2_001_000]

    with pytest.raises(FileExistsError):
        storage.copy(source, url)
    files.create(f"{folder}/b").close()
    files.rename(url, f"{folder}/b")
    assert (files.stat(url), files.stat(f"{folder}/b").size) == (None, len(DATA))

    files.delete(folder)
    files.delete(folder)
    assert files.stat(folder) is None
    for missing in (files.open, files.list):
        with pytest.raises(FileNotFoundError, match=folder):
            missing(folder)


def test_a_failed_copy_leaves_nothing(folder, source, monkeypatch):
    def fail(reader, writer, size):
        writer.write(reader.read(10))
        raise OSError("the disk is gone")

    monkeypatch.setattr(storage.shutil, "copyfileobj", fail)
    with pytest.raises(OSError, match="the disk is gone"):
        storage.copy(source, f"{folder}/copy")
    assert storage_for(folder).stat(f"{folder}/copy") is None


@pytest.mark.parametrize("folder", ["local_folder", "hdfs_folder"], indirect=True)
def test_only_what_is_private_is_closed(folder):
    files = storage_for(folder)
    files.make_dirs(f"{folder}/run", storage.PRIVATE_FOLDER)
    with files.create(f"{folder}/file", private=True):
        assert files.stat(f"{folder}/file").mode == 0o600
    assert files.stat(f"{folder}/run").mode == 0o700
    assert files.stat(folder).mode == 0o755


def test_hdfs_refuses_another_user_until_granted(hdfs_folder, source, monkeypatch):
    url, owner = f"{hdfs_folder}/secret", storage_for(hdfs_folder)
    storage.copy(source, url, private=True)
    with monkeypatch.context() as patch:
        patch.setenv("HADOOP_USER_NAME", "mallory")
        with pytest.raises(PermissionError, match="user=mallory") as refusal:
            storage_for(url).open(url)
        assert "\n" not in str(refusal.value)
        owner.grant(url, "mallory", "r--")
        assert storage_for(url).open(url).read(3) == DATA[:3]


@pytest.mark.slow
def test_hadoop_reads_what_we_wrote(hdfs_folder, source, java, tmp_path):
    storage.copy(source, f"{hdfs_folder}/file")
    java("org.apache.hadoop.fs.FsShell", "-get", f"{hdfs_folder}/file", tmp_path / "back")
    assert (tmp_path / "back").read_bytes() == DATA


def test_a_worker_needs_only_the_configuration(hdfs_folder, s3_folder, no_site_files, tmp_path, monkeypatch):
    """It has neither site files nor variables, and one of the two NameNodes is down."""
    _, _, address, path = hdfs_folder.split("/", 3)
    write_site(tmp_path / "hdfs-site.xml", nameservice("lake", address))
    write_site(tmp_path / "core-site.xml", {"ssl.client.keystore.password": "store-password"})
    storage_for(hdfs_folder).make_dirs(hdfs_folder)
    storage_for(hdfs_folder).chmod(hdfs_folder, 0o777)
    storage_for(s3_folder).create(f"{s3_folder}/file").close()
    with monkeypatch.context() as patch:
        patch.setenv("HADOOP_CONF_DIR", str(tmp_path))
        patch.setenv("HADOOP_USER_NAME", "loader")
        configuration, url = storage.configuration(), storage.absolute(f"hdfs:///{path}/file")
    assert url == f"hdfs://lake/{path}/file"
    assert os.environ["AWS_SECRET_ACCESS_KEY"] not in repr(configuration)
    assert b"store-password" not in pickle.dumps(configuration)

    worker = (
        "import pickle, sys; from raybulk import storage\n"
        "storage.configure(pickle.load(sys.stdin.buffer)); storage.copy(*sys.argv[1:])"
    )
    subprocess.run(
        [sys.executable, "-c", worker, f"{s3_folder}/file", url],
        input=pickle.dumps(configuration),
        env={name: value for name, value in os.environ.items() if not name.startswith("AWS_")},
        check=True,
    )
    assert storage_for(hdfs_folder).stat(f"{hdfs_folder}/file").owner == "loader"


def test_each_cluster_keeps_its_own_settings(sandbox, no_site_files):
    storage.use_site(nameservice("one", sandbox.status().hdfs_url.removeprefix("hdfs://")))
    storage.use_site({**nameservice("two", "127.0.0.1:1"), "hadoop.security.authentication": "kerberos"})
    assert storage_for("hdfs://one/").stat("hdfs://one/hbase").is_dir


def test_a_namenode_that_is_down_is_named_soon():
    url, started = f"hdfs://127.0.0.1:{free_port()}/file", time.monotonic()
    with pytest.raises(OSError, match=f"refused.*{url}"):
        storage_for(url).stat(url)
    assert time.monotonic() - started < 30


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("gs://bucket/x", "unknown scheme gs://"),
        ("hdfs:///x", "names no host"),
        ("s3://id:hunter2@bucket/x", "take no user name or key"),
        ("s3://id:hunter2/more@bucket/x", "take no user name or key"),
        ("s3://id:/hunter2@bucket/x", "take no user name or key"),
    ],
)
def test_a_wrong_url_is_explained_without_its_secret(url, message, no_site_files):
    with pytest.raises(UsageError, match=message) as refusal:
        storage.absolute(url)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("url", ["/a/b", "file:///a/b", "file:/a/b", "file://localhost/a/b"])
def test_local_urls(url):
    assert storage.absolute(url) == "/a/b"
