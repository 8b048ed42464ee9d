"""Decision trees, forests and boosting, from the command line or from Python."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from treecli.common.messages import TreecliError, UsageError

if TYPE_CHECKING:
    from treecli.api import Forecast, Model, compare, fit, forecast, load

__version__ = "0.3.0"
__all__ = ["Forecast", "Model", "TreecliError", "UsageError", "compare", "fit", "forecast", "load"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `treecli --help` does not wait for NumPy and pandas.
    if name in __all__:
        return getattr(import_module("treecli.api"), name)
    raise AttributeError(f"module 'treecli' has no attribute {name!r}")
