"""A real Dask scheduler and real worker processes, on loopback."""

import os
import socket
import subprocess
import sys

from distributed import Client


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


class Cluster:
    def __init__(self):
        self.address, self.processes = free_address(), []
        self._start("scheduler", "--host", self.address, "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        self.client = Client(self.address, timeout=60, set_as_default=False)

    def _start(self, *words, **environment):
        command = [sys.executable, "-m", "dask", *words]
        self.processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL, env=os.environ | environment))

    def add_workers(self, count, restarted=False, **environment):
        for _ in range(count):
            flags = "--nthreads 1 --no-dashboard --host 127.0.0.1 --dashboard-address 127.0.0.1:0"
            self._start("worker", self.address, *flags.split(), "--nanny" if restarted else "--no-nanny", **environment)
        self.client.wait_for_workers(sum(worker.poll() is None for worker in self.processes[1:]), timeout=60)

    def pause(self, worker):
        """As Dask does when its memory is nearly full."""

        def lower_the_threshold(dask_worker):
            dask_worker.memory_manager.memory_pause_fraction = 1e-9

        self.client.run(lower_the_threshold, workers=[worker])
        while self.client.scheduler_info()["workers"][worker]["status"] != "paused":
            pass

    @property
    def workers(self):
        return sorted(self.client.nthreads())

    def stop(self):
        self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()
