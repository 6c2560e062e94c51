"""Run as a script: a two-node Ray cluster on loopback, until standard input closes. It prints its address."""

import sys

from ray.cluster_utils import Cluster

if __name__ == "__main__":
    cluster = Cluster()
    cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1", include_dashboard=False, no_monitor=True)
    cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1")
    print(cluster.address, flush=True)
    sys.stdin.read()
    cluster.shutdown()
