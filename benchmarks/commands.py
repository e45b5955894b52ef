"""Wall time of each command, start-up included, and of its Python call once its imports have loaded.

python benchmarks/commands.py [--small] [NAME ...]

The large input is ten times the usual one.
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from driftbed import experiments
from driftbed.adapter import describe_adapters
from driftbed.workloads.logs import describe_logs

#: Live steps of one request, with nothing emulated, leave the command's own cost in view.
FAST = """base = "loopback"
cache.idle_requests = 10
load.requests_per_step = 1
schedule.weights = { jpg = 1 }
"""
LINE = '203.0.113.7 - - [01/Jul/1995:00:{:02}:{:02} -0400] "GET /p/{}.html HTTP/1.0" 200 6245\n'
RIVALS = "la-mas,glr-klucb,d-ts,ucb1"
DRIFTBED = [sys.executable, "-m", "driftbed.cli"]

#: name: (sizes, the command, the same as a call)
JOBS = {
    "help": ([""], "--help", None),
    "configs": ([""], "configs", None),
    "scenarios": ([""], "scenarios", None),
    "adapters": ([""], "adapters", lambda _: describe_adapters()),
    "serve": ([""], "serve --root . --port 0 --control-port 0 --adapter", None),
    "host": ([""], "host fast.toml --port 0 --control-port 0", None),
    "run": (
        [10, 80_000],
        "run fast.toml --steps {0} --out run{0}",
        lambda n: experiments.run("fast.toml", steps=n),
    ),
    "report": ([10, 80_000], "report run{}", lambda n: experiments.report(f"run{n}")),
    "profile": (
        [2, 400],
        "profile fast.toml --rounds {}",
        lambda n: experiments.profile("fast.toml", rounds=n),
    ),
    "compare": (
        [2, 100],
        "compare --table default --seeds {}",
        lambda n: experiments.compare(RIVALS, table="default", seeds=n),
    ),
    "reproduce": (
        [2, 200],
        "reproduce --only damas --tune 0 --seeds {}",
        lambda n: experiments.reproduce(only=["damas"], tune=0, seeds=n),
    ),
    "route": (
        [2, 50],
        "route --policies cocomama --budgets 2 --seeds {}",
        lambda n: experiments.route(policies="cocomama", budgets=[2], seeds=n),
    ),
    "trace": ([1000, 1_000_000], "trace {}.log", lambda n: describe_logs([f"{n}.log"])),
}


def run_command(words):
    """A server is timed until it says that it listens."""
    if words[0] not in ("serve", "host"):
        subprocess.run([*DRIFTBED, *words], check=True, capture_output=True)
        return
    with subprocess.Popen([*DRIFTBED, *words], stdout=subprocess.PIPE) as server:
        ready = server.stdout.readline()
        server.kill()
    assert ready.startswith(b"Serving on"), ready


def seconds(work, argument, repeats):
    """The least of the repeats, so that the first one's imports and generated content are left out."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work(argument)
        times.append(time.perf_counter() - began)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(JOBS), metavar="NAME")
    parser.add_argument("--small", action="store_true", help="leave out the large inputs")
    given = parser.parse_args()
    print("| command | seconds | as a call |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("fast.toml").write_text(FAST)
        for lines in JOBS["trace"][0]:
            Path(f"{lines}.log").write_text(
                "".join(LINE.format(n // 60 % 60, n % 60, n % 997) for n in range(lines))
            )
        for name in given.names:
            sizes, template, call = JOBS[name]
            for size in sizes[:1] if given.small else sizes:
                python = f"{seconds(call, size, 2 if size == sizes[0] else 1):.2f}" if call else ""
                shell = seconds(run_command, shlex.split(template.format(size)), 1)
                print(f"| `{template.format(size)}` | {shell:.2f} | {python} |", flush=True)


if __name__ == "__main__":
    main()
