"""Timing a command in a process of its own, and keeping track of the targets missed."""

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
misses: list[str] = []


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
    if not least <= value <= most:
        misses.append(f"{what}: {value:.{digits}f}, against {least or most:.4g}")
    return f"{value:.{digits}f} ×" if value < 2 else f"{value:.1f} ×"
