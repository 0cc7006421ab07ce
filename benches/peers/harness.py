"""What every case shares: building our side, timing, and printing the comparison."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Case:
    """One comparison. `run` takes the `key=value` options from the command line."""

    name: str
    run: Callable[[Mapping[str, str]], None]
    by_default: bool = True


def build(*target: str) -> Path:
    """Builds one target, such as `--bin bactolens`, for release and returns its executable."""
    cargo = os.environ.get("CARGO", "cargo")
    command = [cargo, "build", "--release", "--message-format=json-render-diagnostics", *target]
    output = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    messages = (json.loads(line) for line in output.splitlines())
    built = [m for m in messages if m.get("executable") and m["target"]["name"] in target]
    return Path(built[-1]["executable"])


def seconds(work: Callable[[], object]) -> float:
    """The wall time of one call."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def report(title: str, ours: Sequence[float], peers: Mapping[str, Sequence[float]]) -> float:
    """Prints each side's times, given in seconds, and last the fastest peer's median over ours."""
    print(f"\n{title}, {THREADS} threads")
    print(f"  {'':28}{'median ms':>12}{'best ms':>12}{'runs':>6}")
    for name, times in {"Bactolens": ours, **peers}.items():
        middle, best = statistics.median(times), min(times)
        print(f"  {name:28}{middle * 1e3:12.2f}{best * 1e3:12.2f}{len(times):6}")
    ratio = min(map(statistics.median, peers.values())) / statistics.median(ours)
    print(f"ratio={ratio:.2f}", flush=True)
    return ratio
