"""Sandbox parts that only these tests need: TLS, two NameNodes, an older HBase, and Hadoop's S3 connector."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from raybulk.sandbox import Hdfs
from raybulk.sandbox.hdfs import DATANODE, NAMENODE
from raybulk.sandbox.java import Artifact, Jars
from raybulk.sandbox.kerberos import kinit
from raybulk.sandbox.processes import LOOPBACK, Server, free_port

HBASE_2_5 = Jars("hbase-2.5", (Artifact("org.apache.hbase:hbase-server:2.5.13-hadoop3"),))
HADOOP_AWS = Jars("hadoop-aws", (Artifact("org.apache.hadoop:hadoop-aws:3.3.5"),))
STORE_PASSWORD = "store-password-7f3a"


class TwoNameNodes(Hdfs):
    """The nameservice `pair`, whose servers `nn1` and `nn2` share a folder of edits. `nn1` starts active."""

    def configure(self, setup):
        super().configure(setup)
        setup.addresses["hdfs_url"] = setup.site("core")["fs.defaultFS"] = "hdfs://pair"
        provider = "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
        site = setup.site("hdfs")
        site["dfs.nameservices"] = "pair"
        site["dfs.ha.namenodes.pair"] = "nn1,nn2"
        site["dfs.client.failover.proxy.provider.pair"] = provider
        site["dfs.namenode.shared.edits.dir"] = f"file://{setup.data}/edits"
        for name in ("nn1", "nn2"):
            site[f"dfs.namenode.rpc-address.pair.{name}"] = f"localhost:{free_port()}"
            site[f"dfs.namenode.http-address.pair.{name}"] = f"{LOOPBACK}:{free_port()}"
            site[f"dfs.namenode.name.dir.pair.{name}"] = f"file://{setup.data}/{name}"

    def start(self, sandbox):
        def namenode(name, *arguments):
            return sandbox.java(NAMENODE, f"-Ddfs.ha.namenode.id={name}", *arguments)

        sandbox.processes.run("format", namenode("nn1", "-format", "-nonInteractive"))
        shutil.copytree(sandbox.data / "nn1", sandbox.data / "nn2")
        sandbox.processes.start(
            *(Server(name, namenode(name), ready="NameNode RPC up") for name in ("nn1", "nn2")),
            Server("datanode", sandbox.java(DATANODE), ready="Successfully sent block report"),
        )
        activate(sandbox, "nn1")


def activate(sandbox, name):
    ticket = sandbox.data / "hdfs.ticket"
    kinit(sandbox, "hdfs", ticket)
    command = sandbox.java(
        "org.apache.hadoop.hdfs.tools.DFSHAAdmin", "-transitionToActive", "--forceactive", name
    )
    sandbox.processes.run("haadmin", command, {"KRB5CCNAME": str(ticket)})


@dataclass
class Tls:
    """HBase takes TLS alone, and a client's certificate too. `keytool` writes the stores."""

    def configure(self, setup):
        make_stores(setup.conf, "own")
        setup.site("hbase").update(
            {
                "hbase.server.netty.tls.enabled": True,
                "hbase.server.netty.tls.supportplaintext": False,
                "hbase.client.netty.tls.enabled": True,
                "hbase.rpc.tls.keystore.location": setup.conf / "own-keys.jks",
                "hbase.rpc.tls.keystore.password": STORE_PASSWORD,
                "hbase.rpc.tls.truststore.location": setup.conf / "own-trust.jks",
                "hbase.rpc.tls.truststore.password": STORE_PASSWORD,
            }
        )

    def start(self, sandbox):
        pass


@dataclass
class OnS3:
    """HBase keeps its tables in `folder`, at the server that the AWS variables name, and its logs on HDFS."""

    folder: str

    def configure(self, setup):
        setup.classpath.append(HADOOP_AWS.classpath())
        setup.site("hbase")["hbase.rootdir"] = f"{self.folder.replace('s3://', 's3a://')}/hbase"
        setup.site("hbase")["hbase.wal.dir"] = f"{setup.addresses['hdfs_url']}/logs"
        setup.site("core").update(
            {
                "fs.s3a.endpoint": os.environ["AWS_ENDPOINT_URL"],
                "fs.s3a.endpoint.region": os.environ["AWS_REGION"],
                "fs.s3a.path.style.access": True,
                # Only these keys: the stock chain goes on to ask a cloud's metadata service.
                "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
                "fs.s3a.access.key": os.environ["AWS_ACCESS_KEY_ID"],
                "fs.s3a.secret.key": os.environ["AWS_SECRET_ACCESS_KEY"],
            }
        )

    def start(self, sandbox):
        pass


def make_stores(folder: Path, name):
    """A new key for `localhost` in NAME-keys.jks, and its certificate in NAME-trust.jks and NAME.pem."""
    keys, pem = folder / f"{name}-keys.jks", folder / f"{name}.pem"
    subject = ["-dname", "CN=localhost", "-ext", "san=dns:localhost"]
    keytool(keys, "-genkeypair", "-keyalg", "EC", "-keypass", STORE_PASSWORD, *subject)
    keytool(keys, "-exportcert", "-rfc", "-file", pem)
    keytool(folder / f"{name}-trust.jks", "-importcert", "-file", pem)


def keytool(store, *arguments, kind="JKS"):
    options = ["-keystore", store, "-storetype", kind, "-storepass", STORE_PASSWORD, "-noprompt"]
    subprocess.run(["keytool", *arguments, *options], check=True, capture_output=True)
