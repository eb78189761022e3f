"""Site files and URLs."""

import pickle

import pytest

from raybulk.errors import UsageError
from raybulk.hbase.client import Cluster
from raybulk.hbase.rpc.registry import choose_registry
from raybulk.hbase.site import Site
from raybulk.hbase.url import TableUrl


def write_site(path, settings, extra=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    entries = (f"<property><name>{k}</name><value>\n {v}\n</value></property>" for k, v in settings.items())
    include = 'xmlns:xi="http://www.w3.org/2001/XInclude"'
    path.write_text(f"<configuration {include}>{''.join(entries)}{extra}</configuration>")


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path / "hadoop"))
    monkeypatch.delenv("HBASE_CONF_DIR", raising=False)
    monkeypatch.setenv("HBASE_HOME", str(tmp_path))


def test_files_are_layered_included_and_expanded(tmp_path, monkeypatch):
    final = "<property><name>fixed</name><value>core</value><final>true</final></property>"
    write_site(tmp_path / "hadoop/core-site.xml", {"host": "a", "layer": "core"}, final)
    write_site(tmp_path / "hadoop/hdfs-site.xml", {"layer": "hdfs"}, '<xi:include href="more.xml"/>')
    write_site(tmp_path / "hadoop/more.xml", {"secret": "${env.SECRET}", "port": "${env.UNSET:-9}"})
    write_site(
        tmp_path / "conf/hbase-site.xml", {"layer": "hbase", "fixed": "hbase", "at": "${host}:${port}"}
    )
    monkeypatch.setenv("SECRET", "sesame")
    site = Site.load()
    monkeypatch.delenv("SECRET")
    expected = {"host": "a", "layer": "hbase", "fixed": "core", "secret": "sesame", "port": "9", "at": "a:9"}
    assert dict(pickle.loads(pickle.dumps(site))) == expected
    assert "sesame" not in repr(site)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hbase.security.authentication": "kerbero"}, "'kerbero', not simple or kerberos"),
        ({"hbase.client.netty.tls.enabled": "yes"}, "'yes', not true or false"),
        ({"hbase.rpc.timeout": "${hbase.rpc.timeout}"}, "refers to itself"),
        ({"a": "<"}, "cannot read .*hbase-site.xml"),
    ],
)
def test_a_mistyped_setting_is_not_taken_for_the_default(tmp_path, settings, message):
    write_site(tmp_path / "conf/hbase-site.xml", settings)
    with pytest.raises(UsageError, match=message):
        Cluster("hbase://127.0.0.1/t")


def test_the_url_overrules_the_site_files():
    site = Site({"hbase.zookeeper.quorum": "a,b:7", "zookeeper.znode.parent": "/secure"})
    found = [choose_registry(TableUrl.parse(url), site) for url in ("t", "hbase://c,d:8/t?znode=z")]
    assert [([str(server) for server in each.quorum], each.znode) for each in found] == [
        (["a:2181", "b:7"], "/secure"),
        (["c:8", "d:8"], "/z"),
    ]
    rpc = Site({"hbase.client.registry.impl": "org.x.MasterRegistry", "hbase.masters": "m"})
    assert [str(server) for server in choose_registry(TableUrl.parse("t"), rpc).servers] == ["m:16000"]


@pytest.mark.parametrize("text", ["t", "hbase://a,[::1]:9/ns:t?conf=/a%20b", "hbase+thrift://h:9090/t"])
def test_a_url_prints_as_it_parses(text):
    url = TableUrl.parse(text)
    assert TableUrl.parse(str(url)) == url


@pytest.mark.parametrize(
    "text",
    [
        "hbase://me:sesame@zk/t",
        "hbase://me:sesame/x@zk/t",
        "hbase://me:sesame?x@zk/t",
        "hbase://zk/t?password=sesame",
        "hbase://zk?password=sesame",
    ],
)
def test_a_password_in_a_url_is_refused_and_not_repeated(text):
    with pytest.raises(UsageError) as raised:
        TableUrl.parse(text)
    assert "sesame" not in str(raised.value)
