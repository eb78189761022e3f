"""The cluster's nodes, and the checks made on them before any work."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from raybulk.errors import ClusterError, InputError
from raybulk.shuffle.worker import SHIPPING_ADVICE
from raybulk.storage import Entry, is_local

_FILES_PROBED = 64


@dataclass(frozen=True)
class Node:
    id: str
    name: str
    cores: int


def near(node_id: str) -> NodeAffinitySchedulingStrategy:
    """On that node while it lives."""
    return NodeAffinitySchedulingStrategy(node_id, soft=True)


def own_node() -> str:
    return str(ray.get_runtime_context().get_node_id())


def working_nodes(max_cores: int | None = None) -> list[Node]:
    """The nodes with CPUs. A cluster that has yet to scale up counts as this node with one."""
    nodes = [
        Node(node["NodeID"], f"{node['NodeManagerHostname']} ({node['NodeID'][:8]})", int(cores))
        for node in sorted(ray.nodes(), key=lambda node: node["NodeID"])
        if node["Alive"] and (cores := node["Resources"].get("CPU", 0)) >= 1
    ] or [Node(own_node(), "this node", 1)]
    cores = sum(node.cores for node in nodes)
    if max_cores is None or max_cores >= cores:
        return nodes
    return [replace(node, cores=max(1, node.cores * max_cores // cores)) for node in nodes[:max_cores]]


def check_nodes(nodes: Sequence[Node], files: Sequence[Entry], marker: str) -> list[Node]:
    """Raises unless every node has this raybulk and the local files.

    Returns the nodes that see the file `marker`, which are all if it is not local.
    """

    # Nested, so that it is pickled whole and runs where raybulk is missing.
    def probe(paths: Sequence[str]) -> dict[str, Any]:
        import hashlib
        from importlib.util import find_spec
        from pathlib import Path

        found = find_spec("raybulk")
        sources = sorted(Path(found.origin).parent.rglob("*.py")) if found and found.origin else []
        return {
            "code": sources and hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest(),
            "sizes": {path: Path(path).stat().st_size for path in paths if Path(path).exists()},
        }

    if [node.id for node in nodes] == [own_node()]:
        return list(nodes)
    local = [file for file in files if is_local(file.url)]
    local = local[:: len(local) // _FILES_PROBED + 1]
    paths = [file.url for file in local] + [marker] * is_local(marker)
    task = ray.remote(num_cpus=0)(probe)
    pending = [task.options(scheduling_strategy=near(node.id)).remote(paths) for node in nodes]
    own_code, answers = probe([])["code"], ray.get(pending)
    for node, answer in zip(nodes, answers, strict=True):
        if answer["code"] != own_code:
            has = "a different" if answer["code"] else "no"
            raise ClusterError(f"node {node.name} has {has} raybulk; {SHIPPING_ADVICE}")
        for file in local:
            if answer["sizes"].get(file.url) != file.size:
                raise InputError(
                    f"node {node.name} cannot see {file.url}; put it on HDFS, S3 or a shared disk"
                )
    seen = [not is_local(marker) or marker in answer["sizes"] for answer in answers]
    return [node for node, sees in zip(nodes, seen, strict=True) if sees] or [
        Node(own_node(), "this node", 1)
    ]
