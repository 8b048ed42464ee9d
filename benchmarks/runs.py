"""Timing a command in a process of its own, and keeping track of what fell short."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from math import inf
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TREECLI = str(Path(sys.executable).with_name("treecli"))
Run = tuple[float, float, str]
unmet_goals: list[str] = []
failures: list[str] = []  # wrong results, and losses to a peer


def run(command: Sequence[str], fails: bool = False) -> Run:
    """Seconds, peak megabytes and stdout."""
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL if fails else None, text=True
    ) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
    if bool(status) != fails:
        raise SystemExit(f"{' '.join(command)} {'did not fail' if fails else 'failed'}")
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output


def measure(action: str, *arguments: Any) -> dict[str, Any]:
    _, megabytes, output = run([sys.executable, str(HERE / "measure.py"), action, json.dumps(arguments)])
    return {"megabytes": megabytes, **json.loads(output.splitlines()[-1])}


def ratio(what: str, value: float, least: float = 0, most: float = inf, digits: int = 2) -> str:
    """The ratio as text. Its limits are only a goal."""
    if not least <= value <= most:
        unmet_goals.append(f"{what}: {value:.{digits}f}, against {least or most:.4g}")
    return f"{value:.{digits}f} ×" if value < 2 else f"{value:.1f} ×"


def lead(what: str, value: float, goal: float = 0) -> str:
    """How many times as fast or as small as a peer treecli is. Under 1 is a failure."""
    if value < 1:
        failures.append(f"{what}: {value:.2f} of the peer's")
    return ratio(what, value, goal)


def loss_ratio(what: str, value: float, most: float) -> str:
    """A test loss over a peer's. Past `most` the result is taken to be wrong."""
    if not value <= most:
        failures.append(f"{what}: a loss of {value:.3f} of the peer's")
    return ratio(what, value, digits=3)


def finish() -> None:
    """List what fell short, and exit with 1 if anything failed."""
    print("", *(f"Goal not met: {one}" for one in unmet_goals), *(f"FAILED: {one}" for one in failures), sep="\n")
    sys.exit(bool(failures))
