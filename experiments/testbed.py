"""A running server and a running Locust, under the controller's command."""

import math
import os
import secrets
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import count
from typing import Any, Self

from ..analysis.folder import differences
from ..server.addresses import TOKEN_VARIABLE
from ..server.disk import sweep_abandoned
from ..server.monitor import Totals
from ..workloads import Window, Workload
from ..workloads.messages import Order, Outcome, Sample
from ..workloads.workload import Request
from .control_client import ControlClient
from .deployment import CONTROL_PORT, Deployment, http_url, split_address
from .measurement import Measurement
from .processes.child import Child
from .scenario import Scenario

_START_S = 120
_JOIN_S = 600
#: How long past the requests' timeout a process may stay silent before it counts as hung.
GRACE_S = 30
#: Dotfiles are never served, so this reaches neither a cache nor the origin.
_NO_FILE = Request("/.driftbed-connect", "")


class Testbed:
    __test__ = False  # Keeps pytest from collecting it by its name.

    def __init__(self, scenario: Scenario, workload: Workload, deployment: Deployment | None = None) -> None:
        self.scenario = scenario
        self._numbers = count()
        self._submitted: deque[tuple[int, Window]] = deque()
        self._early: dict[int, Outcome] = {}
        self._patience_s = scenario.load.timeout_s + GRACE_S
        self.config = ""
        #: Known only for a server on another machine.
        self.server_hardware: dict[str, Any] | None = None
        deployment = deployment or Deployment()
        with ExitStack() as self._stack:
            self._stack.callback(sweep_abandoned)
            self.locust = self._start("Locust", "locust_main")
            load, workers = scenario.load.model_dump(), deployment.all_workers
            self.locust.send(
                {"plugins": scenario.plugins, "load": load, "workers": workers, "listen": deployment.master}
            )
            self._control = (
                self._join_server(deployment.server) if deployment.server else self._start_server(workload)
            )
            self._stack.callback(self._control.close)
            self.workers = self._start_workers(deployment) if workers else []
            self.locust.send(self.url)
            self._await_workers(deployment)
            self._totals = self._read_totals()
            self._open_connections()
            started = self._stack.pop_all()
        self._stack = started

    def _start(self, name: str, module: str) -> Child:
        child = Child(name, module)
        self._stack.callback(child.close)
        return child

    def _start_server(self, workload: Workload) -> ControlClient:
        self.server, token = self._start("the server", "server_main"), secrets.token_urlsafe()
        settings = self.scenario.server.model_dump()
        self.server.send(
            {
                "plugins": self.scenario.plugins,
                "settings": settings,
                "root": str(workload.root),
                "token": token,
            }
        )
        at = self.server.receive(_START_S)
        self.url = http_url(at["host"], at["port"])
        return ControlClient(
            at["control_host"], at["control_port"], token, self._patience_s, self.server.failure
        )

    def _join_server(self, address: str) -> ControlClient:
        host, port = split_address(address, CONTROL_PORT)
        control = ControlClient(host, port, os.environ.get(TOKEN_VARIABLE, ""), self._patience_s)
        facts = control.call("GET", "/experiment")
        if changed := differences(facts["served"], self.scenario.served()):
            raise ValueError(
                f"the server was started with another scenario (differences: {', '.join(changed[:5])})"
            )
        self.url, self.server_hardware = http_url(host, facts["port"]), facts["hardware"]
        return control

    def _start_workers(self, deployment: Deployment) -> list[Child]:
        host, port = deployment.master[0], self.locust.receive(_START_S)
        workers = [self._start("a Locust worker", "worker_main") for _ in range(deployment.workers)]
        for worker in workers:
            worker.send(
                {
                    "master": ("127.0.0.1" if host == "0.0.0.0" else host, port),
                    "plugins": self.scenario.plugins,
                }
            )
        return workers

    def _await_workers(self, deployment: Deployment) -> None:
        host, port = deployment.master
        silence = (
            f"fewer than {deployment.remote_workers} remote workers joined on port {port} of {host} within "
            f"{_JOIN_S // 60} minutes: start each with `driftbed worker HOST:{port}`"
        )
        if deployment.remote_workers:
            self.locust.receive(_JOIN_S, silence)
        else:
            self.locust.receive(_START_S)

    def _open_connections(self) -> None:
        """Connecting and first use are slow, and would be blamed on whichever configuration came first."""
        self.measure(Window("", [_NO_FILE] * self.scenario.load.users))

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _read_totals(self) -> Totals:
        return Totals(**self._control.call("GET", "/totals"))

    def _command(self, route: str, config: str, **details: Any) -> None:
        # Counting starts anew, so that the swap's own work is charged to no window.
        self._totals = Totals(**self._control.call("PUT", route, {"config": config, **details})["totals"])
        self.config = config

    def swap(self, config: str) -> None:
        if config != self.config:
            self._command("/execute", config)

    def restart(self, config: str, history: list[str] | None = None) -> None:
        """Activate `config` as if it had served `history` (by default, the last one given) and nothing else."""
        self._command("/restart", config, history=history)

    def submit(self, windows: Iterable[Window], follows: bool = False) -> None:
        """Have Locust send these in a row. Under open load, a window that `follows` starts just as the last ends.

        They go as one message, so that Locust has read them all before its clock starts.
        """
        orders = []
        for window in windows:
            orders.append(
                Order(
                    next(self._numbers), window.requests, window.arrivals, follows, self.scenario.load.users
                )
            )
            self._submitted.append((orders[-1].number, window))
            follows = True
        self.locust.send(orders)

    def collect(self) -> Measurement:
        """Wait until every request of the oldest window has been answered or has failed."""
        number, window = self._submitted.popleft()
        load = self.scenario.load
        turns = math.ceil(len(window.requests) / load.users) if window.arrivals is None else 1
        while number not in self._early:
            outcome = Outcome(*self.locust.receive(load.window_s + turns * load.timeout_s + GRACE_S))
            self._early[outcome.number] = outcome
        outcome = self._early.pop(number)
        earlier, self._totals = self._totals, self._read_totals()
        outcome = outcome._replace(samples=[Sample(*sample) for sample in outcome.samples])
        return Measurement(self.scenario, self.config, window, outcome, self._totals - earlier)

    def measure(self, window: Window) -> Measurement:
        self.submit([window])
        return self.collect()
