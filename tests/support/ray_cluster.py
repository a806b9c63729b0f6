"""Run as a script by test_ray.py, which sets the variables that keep Ray on loopback."""

import os
import sys
import tempfile
from pathlib import Path

assert (Path.home() / "ray_bootstrap_config.yaml").exists()

# Short, as Ray puts sockets in it.
with tempfile.TemporaryDirectory(prefix="ray") as folder:
    os.environ["RAY_TMPDIR"] = os.environ["TMPDIR"] = folder
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 100_000_000}
    cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
    try:
        second = cluster.add_node(**node)
        print(cluster.address, flush=True)
        for _ in sys.stdin:
            cluster.remove_node(second, allow_graceful=False)
            second = cluster.add_node(**node)
            print("replaced", flush=True)
    finally:
        cluster.shutdown()
