"""Printing results as Markdown."""

import os
import platform
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row is printed as soon as it is known."""
    print(f"\n### {title}\n\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def print_setting(packages: Sequence[str]) -> None:
    processors = Path("/proc/cpuinfo").read_text().splitlines() if Path("/proc/cpuinfo").exists() else []
    name = next((line.split(": ")[1] for line in processors if line.startswith("model name")), platform.processor())
    installed = {package.name.lower().replace("_", "-"): package.version for package in metadata.distributions()}
    versions = ", ".join(f"{package} {installed[package]}" for package in packages if package in installed)
    print(f"{name}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}; {versions}.")
