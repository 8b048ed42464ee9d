"""Compiled loops: arrays in, arrays out, with the GIL released. Imports nothing else of treecli."""

from importlib.machinery import ExtensionFileLoader
from importlib.util import find_spec

_spec = find_spec("treecli.kernel.common.memory")
if _spec is None or not isinstance(_spec.loader, ExtensionFileLoader):
    raise ImportError("treecli's kernel is not compiled. Run `pip install .` or `make install` in the checkout.")
