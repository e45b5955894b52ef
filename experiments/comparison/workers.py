"""Where trials run. Everything goes through `run_all`, so any `concurrent.futures.Executor` will do."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from typing import Any, TypeVar

import joblib
import psutil
from joblib.externals.loky import ProcessPoolExecutor

from ...adapter.values import whole

Task = TypeVar("Task", bound=Callable[[], Any])

#: Enough to keep a large cluster busy, while waiting results stay a bounded load on memory.
MAX_IN_FLIGHT = 1024
#: Trials are the unit of parallel work; threads inside one would only compete for the same cores.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def _serve(parent: int) -> None:
    """Make this worker leave Ctrl-C to its parent, and end when the parent does, even if that is killed."""

    def follow() -> None:
        # On Windows, os.getppid() goes on naming a parent that has ended.
        while os.getppid() == parent and psutil.pid_exists(parent):
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()


class Workers(ThreadPoolExecutor):
    """Local worker processes, each in a pool of its own, so that a crash takes only one trial with it."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._pools: dict[int, Any] = {}
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(self._in_process, function, *args, **kwargs)

    def _in_process(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise BrokenExecutor("the workers were shut down")
            if thread not in self._pools:
                self._pools[thread] = ProcessPoolExecutor(
                    1, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD
                )
            future = self._pools[thread].submit(function, *args, **kwargs)
        try:
            return future.result()
        except BrokenExecutor:
            with self._lock:
                self._pools.pop(thread).shutdown()
            raise

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """Stop at once, without finishing what is running."""
        super().shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._closed = True
            for pool in self._pools.values():
                pool.shutdown(kill_workers=True)
        super().shutdown(wait)


def executor_or_workers(executor: Executor | None, jobs: int | None) -> AbstractContextManager[Executor]:
    """The caller's `executor`, which is left running, or else `jobs` local workers: by default one a core."""
    count = whole("jobs", joblib.cpu_count() if jobs is None else jobs, 1, MAX_IN_FLIGHT)
    return nullcontext(executor) if executor else Workers(count)


def run_all(executor: Executor | None, tasks: Iterable[Task]) -> Iterator[tuple[Task, Any]]:
    """Yield each task as it ends, with its result or its exception. With no executor they run here, in turn."""
    if executor is None:
        for task in tasks:
            try:
                result = task()
            except Exception as error:
                result = error
            yield task, result
        return
    waiting = iter(tasks)
    running: dict[Future[Any], Task] = {}
    try:
        while True:
            running |= {executor.submit(task): task for task in islice(waiting, MAX_IN_FLIGHT - len(running))}
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.exception() or future.result()
    finally:
        for future in running:
            future.cancel()
