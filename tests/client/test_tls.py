"""HBase's RPC over TLS, with stores that Java's keytool and OpenSSL wrote."""

import subprocess

import pytest

from raybulk.errors import ClusterError, UsageError
from raybulk.hbase.rpc.errors import AuthenticationError
from raybulk.sandbox import HBase, Hdfs
from raybulk.sandbox.kerberos import secured
from tests.client.clusters import STORE_PASSWORD, Tls, keytool, make_stores
from tests.client.loads import client_with, enter
from tests.support.servers import running

pytestmark = pytest.mark.slow
KEYS, TRUST = "hbase.rpc.tls.keystore", "hbase.rpc.tls.truststore"


@pytest.fixture(scope="module")
def tls_sandbox(tmp_path_factory, ray_session):
    with running(tmp_path_factory.mktemp("tls"), [Hdfs(), HBase(thrift=False), Tls()]) as sandbox:
        make_stores(sandbox.conf, "stranger")
        yield sandbox


@pytest.fixture
def conf(tls_sandbox, monkeypatch):
    enter(tls_sandbox, monkeypatch)
    return tls_sandbox.conf


def test_a_load_over_tls_writes_no_password(conf, load):
    load.run()
    load.check()
    load.assert_never_wrote(STORE_PASSWORD)


def test_a_load_refuses_a_certificate_that_it_does_not_trust(conf, load):
    site = (conf / "hbase-site.xml").read_text()
    (load.folder / "hbase-site.xml").write_text(site.replace("own-trust", "stranger-trust"))
    assert "TLS certificate of HBase at localhost" in load.error(HBASE_CONF_DIR=str(load.folder))
    assert load.table not in map(str, client_with({}).list_tables())


def test_a_certificate_must_name_the_host(conf):
    (server,) = client_with({}).servers()
    by_address = f"hbase://127.0.0.1:{server.port}/hbase:namespace?registry=rpc"
    with pytest.raises(AuthenticationError, match="mismatch"):
        client_with({}, by_address).version()
    assert client_with({"hbase.client.netty.tls.verify.server.hostname": False}, by_address).version()


@pytest.mark.parametrize("kind", ["p12", "pem"])
def test_other_kinds_of_store(conf, tmp_path, kind):
    for name in ("keys", "trust"):
        source = ["-srckeystore", conf / f"own-{name}.jks", "-srcstorepass", STORE_PASSWORD]
        keytool(tmp_path / f"{name}.p12", "-importkeystore", *source, kind="PKCS12")
        passwords = ["-passin", f"pass:{STORE_PASSWORD}", "-passout", f"pass:{STORE_PASSWORD}"]
        convert = ["openssl", "pkcs12", "-in", f"{name}.p12", "-out", f"{name}.pem", *passwords]
        subprocess.run(convert, cwd=tmp_path, check=True)
    stores = {f"{KEYS}.location": tmp_path / f"keys.{kind}", f"{TRUST}.location": tmp_path / f"trust.{kind}"}
    assert client_with(stores).version().startswith("2.6")
    with pytest.raises(UsageError, match="password is wrong"):
        client_with({**stores, f"{KEYS}.password": "mistaken"}).version()


def test_each_mistake_is_named(conf):
    for settings, message in [
        ({f"{TRUST}.location": None}, "certificate of HBase .* is refused"),
        ({f"{TRUST}.location": "/no/such"}, "cannot read the TLS store /no/such"),
        ({f"{TRUST}.password": "mistaken"}, "password is wrong"),
        ({f"{KEYS}.password": None}, "password is wrong"),
        ({f"{KEYS}.location": conf / "own-trust.jks"}, "holds no private key"),
        ({f"{KEYS}.location": conf / "stranger-keys.jks"}, "trusts the certificate in"),
        ({f"{KEYS}.location": None}, "trusts the certificate in"),
        ({"hbase.client.netty.tls.enabled": None}, "if it requires TLS"),
    ]:
        with pytest.raises((ClusterError, UsageError), match=message) as raised:
            client_with(settings).version()
        assert STORE_PASSWORD not in str(raised.value) and "mistaken" not in str(raised.value)


def test_tls_is_never_dropped_for_a_plain_server(hbase_url, conf):
    with pytest.raises(ClusterError, match="check that it speaks TLS"):
        client_with({}, f"{hbase_url}/t").version()


def test_a_load_over_tls_with_kerberos(load, monkeypatch):
    with running(load.folder / "sandbox", [*secured(Hdfs(), HBase(thrift=False)), Tls()]) as sandbox:
        enter(sandbox, monkeypatch)
        load.run()
        load.check()
