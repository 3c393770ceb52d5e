"""A Ray of two workers that has nothing but loopback.

Even with usage reporting off, Ray probes cloud metadata addresses, so it runs in a network
namespace of its own: start the process with ISOLATED in front of its command.
"""

import fcntl
import os
import shutil
import socket
import struct
import subprocess

ISOLATED = ["unshare", "--user", "--map-root-user", "--net"]
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def can_isolate():
    return bool(shutil.which("unshare")) and subprocess.run([*ISOLATED, "true"]).returncode == 0


def start_ray():
    with open("/proc/net/route") as routes:
        assert len(routes.readlines()) <= 1, "this process can reach a network"
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on Linux too, this means loopback
    import ray

    ray.init("local", num_cpus=2, include_dashboard=False, log_to_driver=False)
    ray.data.DataContext.get_current().enable_progress_bars = False
    return ray
