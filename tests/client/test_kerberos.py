"""Loads into `raybulk sandbox up --kerberos`, where HDFS, HBase and the loader are three principals."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from raybulk import storage
from raybulk.hbase import hfile
from raybulk.hbase.client import Cluster
from raybulk.hbase.model import Cell, CellType, Family, Table, TableName
from raybulk.hbase.rpc.errors import AuthenticationError
from raybulk.hbase.rpc.namenode import FileSystem
from raybulk.hbase.site import Site
from raybulk.sandbox import Sandbox
from raybulk.sandbox.kerberos import keytab, kinit
from tests.client.loads import ROWS, client_with, enter, wait_for
from tests.support.servers import connect_thrift


@pytest.fixture(scope="module")
def secured(tmp_path_factory, ray_session):
    sandbox = Sandbox(tmp_path_factory.mktemp("kerberos"))
    try:
        up = ["sandbox", "up", "--kerberos", "--dir", sandbox.folder]
        subprocess.run([sys.executable, "-m", "raybulk", *up], check=True)
        yield sandbox
    finally:
        sandbox.down()


@pytest.fixture(autouse=True)
def home(secured, monkeypatch):
    enter(secured, monkeypatch)
    return f"{secured.status().hdfs_url}/user/loader"


def as_user(sandbox, name):
    return {"KRB5_CLIENT_KTNAME": str(keytab(sandbox.conf, name))}


def test_a_load_from_a_ticket_cache_stages_privately(secured, home, load, monkeypatch):
    load.upload_source(home)
    with ThreadPoolExecutor(1) as beside:
        running = beside.submit(load.run, *load.pausing())
        try:
            wait_for(lambda: running.done() or (load.folder / "paused").exists())
            (staging,) = storage.storage_for(home).list(f"{home}/.raybulk-staging")
            for other in ("guest", "hbase"):
                with monkeypatch.context() as changed, pytest.raises(PermissionError, match=f"user={other}"):
                    changed.setenv("KRB5_CLIENT_KTNAME", str(keytab(secured.conf, other)))
                    storage.storage_for(home).list(staging.url)
        finally:
            (load.folder / "go").touch()
            running.result()
    load.check()
    rows = connect_thrift(secured).table(load.table).scan()
    assert {row.decode(): columns[b"f:v"].decode() for row, columns in rows} == ROWS
    assert storage.storage_for(home).list(f"{home}/.raybulk-staging") == []
    assert "Token cancellation requested" in secured.processes.log("namenode").read_text()


def test_a_load_from_a_keytab_leaves_the_ticket_cache_alone(secured, home, load):
    load.upload_source(home)
    (load.folder / "my.keytab").symlink_to(keytab(secured.conf, "loader"))
    load.table = f"{load.table}?conf={secured.conf}"  # and no variable names the site files
    env = {"HBASE_CONF_DIR": "", "HADOOP_CONF_DIR": "", "KRB5CCNAME": str(load.folder / "ticket")}
    load.run(env={**env, "KRB5_CLIENT_KTNAME": "my.keytab"})
    load.check()
    assert not (load.folder / "ticket").exists()


def test_workers_without_a_login_borrow_a_delegation_token(secured, home, load):
    load.upload_source(home)
    load.run(env=load.ticket_for_the_driver_alone(secured))
    load.check()
    assert "loader@RAYBULK.TEST (auth:TOKEN)" in secured.processes.log("namenode").read_text()


def test_each_failure_to_log_in_names_its_cause(secured, load):
    ticket = load.folder / "ticket"
    assert "there is no Kerberos ticket" in load.error(KRB5CCNAME=str(ticket))
    kinit(secured, "loader", ticket, "-l", "1s")
    assert "keytab /no/such: it is missing" in load.error(KRB5_CLIENT_KTNAME="/no/such")
    assert "it holds no key" in load.error(KRB5_CLIENT_KTNAME=str(load.source))
    time.sleep(1)
    assert "has expired: run kinit" in load.error(KRB5CCNAME=str(ticket))


def test_a_missing_permission_is_named(secured, load):
    assert "guest needs the CREATE permission" in load.error(**as_user(secured, "guest"))
    Cluster(load.table).admin.create_table(Table(TableName.parse(load.table), {"f": Family("f")}))
    message = load.error(**as_user(secured, "guest"))
    assert "denied access" in message and "guest" in message and "CREATE" in message
    assert "needs the global ADMIN" in load.run("--replace", "--skip-checks", "grants", code=1).stderr
    superuser = client_with({"hbase.client.keytab.file": keytab(secured.conf, "hbase")})
    superuser.require_right_to_replace(TableName.parse(load.table))


def test_the_server_cannot_take_a_file_without_the_delegation_token(home, load):
    """A sandbox in which HBase is a superuser would pass every other test here without it."""
    table, url = TableName.parse(load.table), f"{home}/{load.table}.hfile"
    cluster, tokenless = Cluster(load.table), client_with({"hadoop.security.authentication": "simple"})
    cluster.admin.create_table(Table(table, {"f": Family("f")}))
    hfile.write(url, b"f", [Cell(b"a", b"f", b"q", 1, CellType.PUT, b"")])
    (region,) = cluster.regions(table)
    assert not tokenless.bulk_load(region, [("f", url)], cluster.prepare_bulk_load(region))
    assert cluster.bulk_load(region, [("f", url)], cluster.prepare_bulk_load(region))


def test_the_site_files_may_name_the_keytab_and_any_host(secured):
    guest = {"hbase.client.keytab.file": keytab(secured.conf, "guest")}
    principals = {f"hbase.{role}.kerberos.principal": "hbase/_HOST" for role in ("master", "regionserver")}
    client = client_with({**guest, **principals, "hbase.client.keytab.principal": "guest"})
    (server,) = client.servers()
    assert client.user == "guest"
    # Without ZooKeeper, a server's role is unknown until it accepts a principal.
    other_master = {"hbase.master.kerberos.principal": "hdfs/_HOST"}
    direct = client_with({**principals, **other_master}, f"hbase://127.0.0.1:{server.port}/t?registry=rpc")
    assert len(direct.regions(TableName("hbase", "acl"))) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hbase.security.authentication": None}, "requires Kerberos: set HBASE_CONF_DIR"),
        ({"hbase.rpc.protection": "privacy"}, "offers only authentication, and hbase.rpc.protection asks"),
        ({"hbase.master.kerberos.principal": "nobody/_HOST"}, "nobody/localhost.* not found in Kerberos"),
        ({"hbase.master.kerberos.principal": "hdfs/_HOST"}, "refused our ticket for hdfs/localhost"),
    ],
)
def test_settings_at_odds_with_the_server_are_named(settings, message):
    with pytest.raises(AuthenticationError, match=message):
        client_with(settings).version()


def test_nothing_falls_back_to_simple_authentication(sandbox):
    plain = sandbox.status()
    with pytest.raises(AuthenticationError, match="does not fall back to simple"):
        Cluster(f"{plain.hbase_url}/t").version()
    with pytest.raises(AuthenticationError, match=r"NameNode at .* does not use Kerberos"):
        storage.storage_for(plain.hdfs_url)
    name = plain.hdfs_url.removeprefix("hdfs://")
    assert not FileSystem(name, Site({"ipc.client.fallback-to-simple-auth-allowed": "true"})).uses_kerberos()


@pytest.mark.slow
@pytest.mark.parametrize("login", ["ticket", "keytab"])
def test_a_load_outlives_its_ticket(secured, home, load, login):
    if login == "ticket":
        env = {"KRB5CCNAME": str(load.folder / "ticket")}
        kinit(secured, "loader", load.folder / "ticket", "-l", "12s", "-r", "1h")
    else:
        short = (secured.conf / "krb5.conf").read_text().replace("lifetime = 30d", "lifetime = 12s")
        (load.folder / "krb5.conf").write_text(short)
        env = {"KRB5_CONFIG": str(load.folder / "krb5.conf"), **as_user(secured, "loader")}
    with ThreadPoolExecutor(1) as beside:
        running = beside.submit(load.run, *load.pausing(), env=env)
        wait_for(lambda: running.done() or (load.folder / "paused").exists())
        time.sleep(26)
        (load.folder / "go").touch()
        running.result()
    load.check()


@pytest.mark.slow
def test_workers_write_and_read_the_table_themselves(load, cli):
    load.run("--mode", "direct")
    load.check()
    copy = f"{load.table}_copy"
    cli("load", f"hbase:///{load.table}", "--to", copy, "--create")
    assert len(list(Cluster(copy).scan(TableName.parse(copy)))) == len(ROWS)
