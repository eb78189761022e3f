"""Starting sandboxes, and reaching them with clients that are not ours."""

import contextlib
import os
import subprocess
import tempfile

import happybase

from raybulk.sandbox import Sandbox


@contextlib.contextmanager
def running(folder, parts):
    sandbox = Sandbox(folder)
    sandbox.up(parts)
    try:
        yield sandbox
    finally:
        sandbox.down()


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
