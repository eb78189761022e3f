"""A script that runs one worker node, as `ray.cluster_utils` does, but in a process of its own.

`ray start --address` is for nodes on other machines: it does not run in Ray's loopback mode.
The one argument is the node's parameters, as JSON.
"""

import json
import signal
import sys

from ray._private.node import Node
from ray._private.parameter import RayParams

if __name__ == "__main__":
    Node(RayParams(**json.loads(sys.argv[1]) | {"include_log_monitor": False}), head=False)
    print("Ray runtime started", flush=True)
    signal.pause()
