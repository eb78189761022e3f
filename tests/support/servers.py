"""Starting sandboxes, and reaching them with clients that are not ours."""

import contextlib
import os
import subprocess
import sys
import tempfile
from http.client import HTTPConnection

import happybase

from raybulk.sandbox import Sandbox
from raybulk.sandbox.processes import LOOPBACK, Processes, Server, free_port


@contextlib.contextmanager
def running(folder, parts):
    sandbox = Sandbox(folder)
    sandbox.up(parts)
    try:
        yield sandbox
    finally:
        sandbox.down()


@contextlib.contextmanager
def running_s3(folder):
    """moto's S3 server. Gives the URL of a bucket, and the variables that reach it."""
    port, processes = free_port(), Processes(folder)
    try:
        processes.start(
            Server("s3", [sys.executable, "-m", "moto.server", "-H", LOOPBACK, "-p", str(port)], port)
        )
        with contextlib.closing(HTTPConnection(LOOPBACK, port)) as connection:
            connection.request("PUT", "/tests")
            assert connection.getresponse().status == 200
        env = {
            "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{port}",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "test-key-id",
            "AWS_SECRET_ACCESS_KEY": "test-secret-key",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        yield "s3://tests", env
    finally:
        processes.kill_all()


def connect_thrift(sandbox):
    return happybase.Connection("127.0.0.1", sandbox.status().thrift_port, timeout=120_000)


def drop_tables(thrift, prefix):
    for table in thrift.tables():
        if table.decode().startswith(prefix):
            thrift.delete_table(table, disable=True)


def run_java(sandbox, main, *arguments, check=True, input=None, **jvm):
    """The finished process, with its output as text. Hadoop's tools log to standard error."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            sandbox.java(main, *arguments, **jvm),
            input=input,
            capture_output=True,
            text=True,
            errors="backslashreplace",
            cwd=folder,
            env={**os.environ, **sandbox.status().env},
            timeout=600,
        )
    assert not check or done.returncode == 0, f"{main} failed:\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}"
    return done
