"""Starting Ray on this machine so that it talks to nothing outside it."""

import atexit
import os
import shutil
import site
import sys
import tempfile
from pathlib import Path
from unittest import mock


def start_ray(address: str | None) -> None:
    """Join the cluster at this address, or with None start one on loopback."""
    if "ray" in sys.modules:
        raise RuntimeError("Ray reads its network settings as it is imported, so call start_ray before importing it.")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address is None:
        # Despite its name this works on Linux too. Ray then uses loopback, and does not look for a route outside.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    if address is not None:
        ray.init(address)
        return
    # Even with usage statistics off, Ray asks the cloud metadata addresses where it is running, unless it
    # finds a cluster description in the home folder. So its processes get a home with an empty one.
    home = tempfile.mkdtemp(prefix="ray-home-")
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    with mock.patch.dict(os.environ, HOME=home, PYTHONUSERBASE=site.getuserbase()):
        ray.init("local", num_cpus=max(os.cpu_count() or 1, 2), include_dashboard=False)
