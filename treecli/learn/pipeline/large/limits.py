"""Whether a fit can hold its table, and what it cannot do if not."""

from treecli.common.messages import UsageError, spell
from treecli.common.sizes import size_text
from treecli.data.large.size import fits
from treecli.data.large.table import LargeTable
from treecli.data.roles import assign_roles
from treecli.io.table import SourceHints
from treecli.learn.cluster import Cluster
from treecli.learn.out_of_core.grower import MAX_LEAVES
from treecli.learn.pipeline.request import FitRequest

_PROGRAM = 150e6  # bytes that Python and the libraries take
_WORKER_SHARE = 0.8  # of its memory, at which Dask pauses a worker


def table_of(request: FitRequest) -> LargeTable:
    return LargeTable(request.data, request.reading, SourceHints([request.columns.target], training=True))


def fits_in_memory(request: FitRequest, cluster: Cluster | None) -> bool:
    """On a cluster it must fit in each worker too."""
    if request.as_given:
        return True
    memory = min(request.memory, _WORKER_SHARE * cluster.least_memory) if cluster else request.memory
    room = memory - min(_PROGRAM, memory / 2)
    return fits(
        table_of(request),
        room,
        request.config.bytes_a_row,
        lambda header: len(assign_roles(header, request.columns, finds_suspects=False).needed),
    )


def needs_memory(request: FitRequest, what: str) -> UsageError:
    where = "on each worker" if request.options.scheduler else f"in {size_text(request.memory)}"
    return UsageError(
        f"{what} needs the whole table in memory, and it does not fit {where}. "
        f"Do without it, give fewer rows, or allow more with {spell('memory_limit')}."
    )


def check_can_spill(request: FitRequest) -> None:
    columns, settings = request.columns, request.config.settings
    refused = {
        spell("lookahead"): settings.get("lookahead"),
        spell("event"): columns.event,
        spell("text"): columns.text,
        spell("criterion", "absolute_error"): request.options.criterion == "absolute_error",
        f"{spell('splitter', 'random')} for one tree": request.config.name == "tree"
        and settings["splitter"] == "random",
        f"{spell('group_duplicates')} with {spell('group')}": columns.group and columns.group_duplicates,
        f"{spell('max_leaf_nodes')} over {MAX_LEAVES:,}": (request.config.max_leaf_nodes or 0) > MAX_LEAVES,
    }
    for what, is_asked in refused.items():
        if is_asked:
            raise needs_memory(request, what)
