"""A real KDC, and the HDFS and HBase that trust it. `hdfs`, `hbase` and `loader` are three principals."""

import os
import secrets
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from raybulk.errors import ClusterError
from raybulk.sandbox.hbase import HBase
from raybulk.sandbox.hdfs import Hdfs
from raybulk.sandbox.processes import LOOPBACK, Server, free_port
from raybulk.sandbox.sandbox import Part, Sandbox
from raybulk.sandbox.setup import Setup

REALM = "RAYBULK.TEST"
# `loader` may create, read and write tables of the default namespace. `guest` may do nothing.
_USERS = ("loader", "guest")
_SERVICES = ("hdfs", "hbase")
_ACCESS = "org.apache.hadoop.hbase.security.access.AccessController"
_TOKENS = "org.apache.hadoop.hbase.security.token.TokenProvider"

_KRB5_CONF = """\
[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
udp_preference_limit = 1
ticket_lifetime = 30d
[realms]
{realm} = {{
  kdc = {address}
  kdc_listen = {address}
  kdc_tcp_listen = {address}
  database_name = {data}/principals
  key_stash_file = {data}/stash
  max_life = 30d
  max_renewable_life = 30d
}}
[logging]
default = STDERR
"""


def secured(hdfs: Hdfs, hbase: HBase, protection: str = "authentication") -> list[Part]:
    """The parts of a sandbox with Kerberos and ACLs."""
    return [Kdc(), hdfs, SecureHdfs(protection), hbase, SecureHBase(protection)]


def keytab(conf: Path, name: str) -> Path:
    return conf / f"{name}.keytab"


def kinit(sandbox: Sandbox, name: str, cache: Path, *options: str) -> None:
    command = [_program("kinit"), *options, "-kt", str(keytab(sandbox.conf, name)), "-c", str(cache)]
    sandbox.processes.run("kinit", [*command, _principal(name)], sandbox.status().env)


class Kdc:
    def configure(self, setup: Setup) -> None:
        _program("krb5kdc")
        self._port = free_port()
        config = setup.conf / "krb5.conf"
        config.write_text(_KRB5_CONF.format(realm=REALM, address=f"{LOOPBACK}:{self._port}", data=setup.data))
        setup.env.update(KRB5_CONFIG=str(config), KRB5CCNAME=f"FILE:{setup.data / 'loader.ticket'}")
        setup.jvm_options += [
            f"-Djava.security.krb5.conf={config}",
            "--add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED",
        ]

    def start(self, sandbox: Sandbox) -> None:
        env = dict.fromkeys(("KRB5_CONFIG", "KRB5_KDC_PROFILE"), str(sandbox.conf / "krb5.conf"))
        create = [_program("kdb5_util"), "create", "-s", "-P", secrets.token_hex()]
        sandbox.processes.run("kdb5_util", create, env)
        for name in (*_SERVICES, *_USERS):
            for query in (["addprinc", "-randkey"], ["ktadd", "-k", str(keytab(sandbox.conf, name))]):
                command = [_program("kadmin.local"), "-p", "root", *query, _principal(name)]
                sandbox.processes.run("kadmin", command, env)
        sandbox.processes.start(Server("kdc", [_program("krb5kdc"), "-n"], self._port, env))
        kinit(sandbox, "loader", sandbox.data / "loader.ticket")


@dataclass
class SecureHdfs:
    """Follows `Hdfs`. Only `hdfs` is a superuser, so it makes the others' folders."""

    protection: str

    def configure(self, setup: Setup) -> None:
        setup.site("core").update(
            {"hadoop.security.authentication": "kerberos", "hadoop.rpc.protection": self.protection}
        )
        setup.site("hdfs").update(
            {
                **_identity(setup, "hdfs", "dfs.namenode", "dfs.datanode"),
                "dfs.block.access.token.enable": True,
                "dfs.data.transfer.protection": self.protection,
                "dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding",
                "ignore.secure.ports.for.testing": True,  # or the DataNode insists on HTTPS
            }
        )

    def start(self, sandbox: Sandbox) -> None:
        _run_as(sandbox, "hdfs")


@dataclass
class SecureHBase:
    """Follows `HBase`. The Thrift gateway asks for no login, and acts as `hbase`."""

    protection: str

    def configure(self, setup: Setup) -> None:
        setup.site("hbase").update(
            {
                **_identity(setup, "hbase", "hbase.master", "hbase.regionserver", "hbase.thrift"),
                "hbase.security.authentication": "kerberos",
                "hbase.security.authorization": True,
                "hbase.rpc.protection": self.protection,
                "hbase.coprocessor.master.classes": _ACCESS,
                "hbase.coprocessor.regionserver.classes": _ACCESS,
                "hbase.coprocessor.region.classes": f"{_TOKENS},{_ACCESS}",
            }
        )

    def start(self, sandbox: Sandbox) -> None:
        _run_as(sandbox, "hbase")


def _identity(setup: Setup, name: str, *servers: str) -> Mapping[str, object]:
    values = {"kerberos.principal": _principal(name), "keytab.file": keytab(setup.conf, name)}
    return {f"{server}.{key}": value for server in servers for key, value in values.items()}


def _principal(name: str) -> str:
    return f"{name}/localhost@{REALM}" if name in _SERVICES else f"{name}@{REALM}"


def _program(name: str) -> str:
    if found := shutil.which(name, path=f"{os.environ.get('PATH', '')}:/usr/sbin"):
        return found
    raise ClusterError(
        f"a sandbox with Kerberos needs MIT's {name}: `apt install krb5-kdc krb5-admin-server krb5-user`"
    )


def _run_as(sandbox: Sandbox, name: str) -> None:
    """In a process of its own, because a process has one Kerberos configuration."""
    env = {**sandbox.status().env, "KRB5_CLIENT_KTNAME": str(keytab(sandbox.conf, name))}
    sandbox.processes.run(f"as-{name}", [sys.executable, "-m", "raybulk.sandbox.permissions", name], env)
