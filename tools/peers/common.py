"""What every suite shares: our criterion timings, the peer's clock and the output line."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
THREADS = 2
# The allocator settings are a favour to the peers; we run as users would.
OUR_ENVIRONMENT = {key: value for key, value in os.environ.items() if not key.startswith("MALLOC_")}


def criterion_ms(package: str, bench: str, pattern: str = "") -> dict[str, float]:
    """Run one of our criterion benchmarks; return the median milliseconds by benchmark id."""
    with tempfile.TemporaryDirectory() as home:
        subprocess.run(
            ["cargo", "bench", "--package", package, "--bench", bench, "--", pattern],
            cwd=ROOT,
            env=OUR_ENVIRONMENT | {"CRITERION_HOME": home},
            stdout=sys.stderr,
            check=True,
        )
        medians = {}
        for path in Path(home).glob("**/new/benchmark.json"):
            estimates = json.loads(path.with_name("estimates.json").read_text())
            name = json.loads(path.read_text())["full_id"]
            medians[name] = estimates["median"]["point_estimate"] / 1e6
    return medians


def executable(package: str, kind: str, name: str) -> str:
    """Build one of our programs, whose `kind` is `--bin` or `--example`; return its path."""
    build = ["cargo", "build", "--release", "-p", package, kind, name, "--message-format", "json"]
    messages = subprocess.check_output(build, cwd=ROOT, text=True).splitlines()
    paths = (json.loads(message).get("executable") for message in messages)
    return next(path for path in paths if path and Path(path).stem == name)


def median_ms(work: Callable[[], object], repeats: int = 5) -> float:
    """The median milliseconds of `work`, after one call to warm up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def report(case: str, ours_ms: float, peer_ms: float, target: float, **extra: object) -> None:
    """Print one case. `ours` and `peer` are milliseconds, and `ratio` is how much faster we are."""
    line = {
        "case": case,
        "ours": round(ours_ms, 4),
        "peer": round(peer_ms, 4),
        "ratio": round(peer_ms / ours_ms, 2),
        "target": target,
    }
    print(json.dumps(line | extra), flush=True)
