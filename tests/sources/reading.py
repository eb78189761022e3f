"""Reads files the way a job's tasks do, without Ray."""

import pickle

import pyarrow as pa

from raybulk.job.reading import Reading
from raybulk.sources.files import plan_files


def plan(paths, named=("id",), *, others=True, split=1 << 30, **settings):
    paths = [str(path) for path in (paths if isinstance(paths, list) else [paths])]
    return plan_files(paths, Reading(**settings), named, others=others, split_bytes=lambda total: split)


def batches(*args, **options):
    for split in plan(*args, **options).splits:
        yield from pickle.loads(pickle.dumps(split)).read()


def read(*args, **options):
    """The rows that parse, and a description of the first bad row in each batch."""
    good, bad = [], []
    for batch in batches(*args, **options):
        data = pa.record_batch(batch.data)
        data.validate(full=True)
        good += data.to_pylist()
        if batch.unparsed:
            bad.append(batch.rejects([]).describe_first())
    return good, bad


def rows(*args, **options):
    good, bad = read(*args, **options)
    assert bad == []
    return good


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
