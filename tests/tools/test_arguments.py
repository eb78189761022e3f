import shlex

import pytest

from raybulk.errors import UsageError
from raybulk.tools.arguments import Arguments
from raybulk.tools.tool import prepare

TSV = "importtsv t in -Dimporttsv.columns=HBASE_ROW_KEY,f:a"


@pytest.fixture(autouse=True)
def no_site(monkeypatch):
    for name in ("HADOOP_CONF_DIR", "HADOOP_HOME", "HBASE_CONF_DIR", "HBASE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HADOOP_USER_NAME", "ada")


def unused(line):
    tool, *words = shlex.split(line)
    return prepare(tool, words, {})[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{TSV} -Dimporttsv.mapper.class=my.Mapper", "--map module:function"),
        (f"{TSV} -Dimporttsv.seperator=,", "did you mean 'importtsv.separator'"),
        (f"{TSV} -Dimporttsv.separator=||", "a single byte"),
        (f"{TSV} -Dimporttsv.skip.bad.lines=no", "not true or false"),
        (f"{TSV} -Dimporttsv.timestamp=now", "not a whole number"),
        (f"{TSV} -Dtextinputformat.record.delimiter=;", "might change the result"),
        (f"{TSV} -Dmapreduce.input.pathFilter.class=my.Filter", "might change the result"),
        (f"{TSV} -Dmapreduce.input.linerecordreader.line.maxlength=9", "might change the result"),
        (f"{TSV} -Dhbase.mapred.output.quorum=zk:2181:/hbase", "not an option"),
        (f"{TSV} extra", "wrong number of arguments: 3"),
        (f"{TSV} -D", "needs a value"),
        (f"{TSV},HBASE_CELL_VISIBILITY", "visibility labels"),
        (f"{TSV},f:a", "names 'f:a' 2 times"),
        ("importtsv t in -Dimporttsv.columns=f:a", "must be HBASE_ROW_KEY"),
        ("importtsv t in", "name the columns"),
        ("import t in -Dimport.filter.class=my.Filter", "--map module:function"),
        ("import t in -Dhbase.import.version=0.94", "before protobuf"),
        ("import t in -DHBASE_IMPORTER_RENAME_CFS=a", "OLD:NEW"),
        ("export t out 1 9 3", "not after the end"),
        (r"export t out 1 0 9 '\xff'", "in upper case"),
        ("export t out -Dhbase.export.visibility.labels=secret", "visibility labels"),
        ("export t out -Dmapred.output.compress=true -Dmapred.output.compression.codec=Lzo", "codec 'Lzo'"),
        ("copytable t", "--new.name"),
        ("copytable --newname=u t", "did you mean '--new.name'"),
        ("copytable --peer.adr=zk t", "HOSTS:PORT:ZNODE"),
        ("rowcounter t --range=a", "START,STOP"),
        ("rowcounter t --range=b,a", "comes after"),
        ("rowcounter t -x", "unknown option '-x'"),
    ],
)
def test_what_cannot_be_honoured_is_refused(line, message):
    with pytest.raises(UsageError, match=message):
        unused(line)


def test_tuning_is_reported():
    line = (
        "copytable -D mapreduce.map.memory.mb=9 -Dhbase.client.scanner.caching=9 --cacheRow=5 --new.name=u t"
    )
    assert unused(line) == ["--cacheRow", "-Dmapreduce.map.memory.mb", "-Dhbase.client.scanner.caching"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/in", "hdfs://nn:8020/in"),
        ("in", "hdfs://nn:8020/user/ada/in"),
        ("hdfs:/in", "hdfs://nn:8020/in"),
        ("hdfs://other/in", "hdfs://other/in"),
        ("file:/in", "/in"),
        ("file:///in", "/in"),
    ],
)
def test_paths_are_resolved_as_hadoop_does(path, expected):
    assert Arguments(["-fs", "hdfs://nn:8020"]).path(path) == expected
    assert Arguments([]).path("/in") == "/in"


def test_the_cluster_comes_from_properties_and_files(tmp_path):
    xml = "<property><name>hbase.zookeeper.quorum</name><value>a,b</value></property>"
    (tmp_path / "more.xml").write_text(f"<configuration>{xml}</configuration>")
    words = [
        "-Dhbase.zookeeper.property.clientPort=7",
        "-conf",
        f"{tmp_path}/more.xml",
        "-Dzookeeper.znode.parent=/z",
    ]
    assert str(Arguments(words).table("ns:t")) == "hbase://a:7,b:7/ns:t?znode=/z"
    assert str(Arguments(words).table("hbase://c/t")) == "hbase://c/t"
