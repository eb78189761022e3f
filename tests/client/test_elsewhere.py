"""Loads through S3, into an HBase that lives on S3, and into HBase 2.5."""

import os

import pytest

from raybulk import storage
from raybulk.hbase.client import Cluster
from raybulk.sandbox import HBase, Hdfs
from raybulk.sandbox.kerberos import secured
from tests.client.clusters import HBASE_2_5, OnS3
from tests.client.loads import enter
from tests.support.servers import running

# Their modules are not among those of this version's sandbox.
WITHOUT_CODECS = {f"hbase.io.compress.{name}.codec": "" for name in ("snappy", "lz4", "zstd")}


def test_a_load_from_and_through_s3(sandbox, s3_folder, load, monkeypatch):
    enter(sandbox, monkeypatch)
    load.upload_source(s3_folder)
    load.run("--staging", f"{s3_folder}/staging")
    load.check()
    load.assert_never_wrote(os.environ["AWS_SECRET_ACCESS_KEY"])
    assert load.manifest()["folder"].startswith(f"{s3_folder}/staging/")
    assert storage.storage_for(s3_folder).stat(load.manifest()["folder"]) is None


@pytest.mark.slow
def test_a_load_into_an_hbase_on_s3(s3_folder, load, monkeypatch):
    with running(load.folder / "sandbox", [Hdfs(), HBase(thrift=False), OnS3(s3_folder)]) as sandbox:
        enter(sandbox, monkeypatch)
        load.upload_source(s3_folder)
        load.run("--staging", f"{s3_folder}/staging")
        load.check()
        load.table += "_again"
        load.run()
        load.check()


@pytest.mark.slow
@pytest.mark.parametrize("with_kerberos", [False, True])
def test_a_load_into_hbase_2_5(load, monkeypatch, with_kerberos):
    parts = [Hdfs(), HBase(thrift=False, jars=HBASE_2_5, settings=WITHOUT_CODECS)]
    with running(load.folder / "sandbox", secured(*parts) if with_kerberos else parts) as sandbox:
        enter(sandbox, monkeypatch)
        load.run()
        load.check()
        if not with_kerberos:
            load.run("--replace")
            load.check()
        load.table += "_by_puts"
        load.run("--mode", "direct")
        load.check()
        (server,) = Cluster(load.table).servers()
        direct = Cluster(f"hbase://{server}/{load.table}?registry=rpc")
        assert direct.version().startswith("2.5")
        assert len(direct.regions(direct.url.table)) == 3
