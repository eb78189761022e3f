"""A user's Ray program: own_program.py TSV OUTPUT. Its own actors hold every CPU but one."""

import dataclasses
import logging
import os
import sys

import ray
import ray.data

import raybulk


@ray.remote(num_cpus=1)
class Neighbour:
    def pid(self):
        return os.getpid()


def state():
    context = ray.data.DataContext.get_current()
    data = {each.name: repr(getattr(context, each.name)) for each in dataclasses.fields(context)}
    session = ray.get_runtime_context()
    levels = [logging.getLogger(name).level for name in ("", "ray", "ray.data")]
    pids = ray.get([neighbour.pid.remote() for neighbour in neighbours])
    return data, session.get_job_id(), session.namespace, levels, dict(os.environ), pids


source, output = sys.argv[1:]
ray.init(namespace="mine")
ray.data.DataContext.get_current().target_max_block_size = 1_000_000
neighbours = [Neighbour.remote() for _ in range(int(ray.cluster_resources()["CPU"]) - 1)]
dataset = ray.data.range(1000, override_num_blocks=4).map_batches(lambda batch: {**batch, "a": batch["id"]})
dataset.take(1)  # Ray Data makes its own first changes

before = state()
raybulk.build(source, f"{output}/paths", key="id", family="f", memory="256KiB")  # so little that lanes merge
assert raybulk.build(dataset, f"{output}/dataset", key="id", family="f").rows_read == 1000
assert state() == before
