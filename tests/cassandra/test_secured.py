"""A node with passwords, TLS on both ports, and RandomPartitioner."""

import ssl
import subprocess
from contextlib import closing

import pyarrow as pa
import pytest
from cassandra.auth import PlainTextAuthProvider

import raybulk
from raybulk.errors import ClusterError
from raybulk.sandbox import Cassandra
from tests.cassandra.nodes import Judge
from tests.support.servers import running

pytestmark = pytest.mark.slow

ROWS = [(f"kéy{nth}", nth) for nth in range(500)]
DATA = pa.table({"k": [key for key, _ in ROWS], "v": [value for _, value in ROWS]})
COLUMNS = "(k text PRIMARY KEY, v int)"


def self_signed(folder, name):
    """One PEM file, with a key and a certificate for 127.0.0.1."""
    key, certificate = folder / f"{name}.key", folder / f"{name}.crt"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    (both := folder / f"{name}.pem").write_text(key.read_text() + certificate.read_text())
    return both


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    return self_signed(tmp_path_factory.mktemp("keys"), "node")


@pytest.fixture(scope="module")
def secured(tmp_path_factory, pem, ray_session):
    tls = {
        "ssl_context_factory": {"class_name": "org.apache.cassandra.security.PEMBasedSslContextFactory"},
        "keystore": str(pem),
        "truststore": str(pem.with_suffix(".crt")),
        "require_client_auth": True,
        "optional": False,
    }
    settings = {
        "partitioner": "org.apache.cassandra.dht.RandomPartitioner",
        "authenticator": "PasswordAuthenticator",
        "client_encryption_options": {"enabled": True, **tls},
        "server_encryption_options": {"internode_encryption": "all", **tls},
    }
    context = ssl.create_default_context(cafile=pem)
    context.load_cert_chain(pem)
    login = PlainTextAuthProvider("cassandra", "cassandra")
    with (
        running(tmp_path_factory.mktemp("secured"), [Cassandra(settings=settings)]) as sandbox,
        closing(Judge(sandbox, ssl_context=context, auth_provider=login)) as judge,
    ):
        judge.keyspace()
        yield judge


@pytest.fixture
def access(pem, monkeypatch):
    monkeypatch.setenv("CASSANDRA_USERNAME", "cassandra")
    monkeypatch.setenv("CASSANDRA_PASSWORD", "cassandra")
    return {"cassandra_ca": pem, "cassandra_cert": pem}


@pytest.mark.parametrize("route", ["whole", "sections", "direct"])
def test_a_load_gets_in_and_its_rows_are_found_by_their_keys(secured, access, route):
    name, url = secured.table(COLUMNS)
    if route == "sections":
        secured(f"CREATE INDEX ON {name} (v)")
    raybulk.load(DATA, url, mode="direct" if route == "direct" else "files", **access)
    keys = ", ".join(f"'{key}'" for key, _ in ROWS)
    assert sorted(secured(f"SELECT k, v FROM {name} WHERE k IN ({keys})")) == sorted(ROWS)


def test_what_keeps_a_load_out_is_named(secured, access, monkeypatch, tmp_path):
    name, url = secured.table(COLUMNS)
    with pytest.raises(ClusterError, match="certificate verify failed"):
        raybulk.load(DATA, url, **access | {"cassandra_ca": self_signed(tmp_path, "other")})
    with pytest.raises(ClusterError, match=r"no node takes a stream.*cassandra_tls"):
        raybulk.load(DATA, url, cassandra_tls="clients", **access)
    monkeypatch.setenv("CASSANDRA_PASSWORD", "mistyped")
    with pytest.raises(ClusterError, match="CASSANDRA_PASSWORD") as refused:
        raybulk.load(DATA, url, **access)
    assert "mistyped" not in str(refused.value)
    assert not secured(f"SELECT * FROM {name}")
