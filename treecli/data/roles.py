"""Resolving the options that name columns against a table's header: the target, features, weight and so on."""

from dataclasses import dataclass, field
from itertools import combinations

from treecli.common.messages import TreecliError, UsageError, quoted, some, spell
from treecli.data.checks.suspects import names_people
from treecli.data.options import ColumnOptions
from treecli.io.column_names import Header

_MOST_WATCHED = 12
DIRECTION_NAMES = {1: "increasing", -1: "decreasing"}


@dataclass(frozen=True)
class Roles:
    """Each role's columns, named as the table spells them."""

    target: str
    candidates: list[str]
    categorical: set[str]
    numeric: set[str]
    ordered: set[str]  # numbers in these stay numbers, even under an ID's name
    never_dates: set[str]  # numbers in these are not taken for dates either
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    companion: str | None = None  # the exposure or the event
    insisted: set[str] = field(default_factory=set)  # used even if they look like IDs
    text: set[str] = field(default_factory=set)
    included: set[str] = field(default_factory=set)  # a text among these is used even if it looks like noise
    declined: dict[str, str] = field(default_factory=dict)  # by the user
    unfit: dict[str, str] = field(default_factory=dict)  # by the file's format, such as row names
    # Declined, but read all the same, since they may show that rows belong together
    watched: list[str] = field(default_factory=list)
    directions: dict[str, int] = field(default_factory=dict)  # 1 for an increasing column, and -1 for a decreasing one

    @property
    def needed(self) -> list[str]:
        others = filter(None, [self.weight, self.group, self.time, self.companion])
        return [*dict.fromkeys([*self.candidates, self.target, *others])]


def assign_roles(header: Header, options: ColumnOptions, finds_suspects: bool) -> Roles:
    target = header.require_one(options.target, "target")
    weight, group, time, exposure, event = (
        None if (name := getattr(options, role)) is None else header.require_one(name, role)
        for role in ("weight", "group", "time", "exposure", "event")
    )
    features = set(header.require_all(options.features, "features"))
    ignored = set(header.require_all(options.ignore, "ignore"))
    included = set(header.require_all(options.include, "include"))
    insisted = features | included
    categorical, numeric, text = map(set, _exclusive(header, options, "categorical", "numeric", "text"))
    rising, falling = _exclusive(header, options, *DIRECTION_NAMES.values())
    directions = dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)
    for role, name in {"target": target, "weight": weight, "group": group, "time": time}.items():
        if name in text:
            raise UsageError(f"{quoted(name)} cannot be both the {role} and {spell('text')}.")
    if target == weight or target in insisted | ignored:
        raise UsageError(f"{quoted(target)} is the target, so it cannot be a feature, a weight or ignored.")
    if target in (group, time):
        raise UsageError(f"{quoted(target)} is the target, so it cannot be {spell('group' if group else 'time')} too.")
    if weight in insisted | categorical:
        raise UsageError(f"{quoted(str(weight))} holds the weights, so it cannot be a feature too.")
    if (companion := exposure or event) and companion in {target, weight, group, time, *insisted, *text}:
        option = spell("exposure" if exposure else "event")
        raise UsageError(f"{quoted(companion)} is the {option} column, so it can have no other role, nor be a feature.")
    outcome = target, weight, companion
    others = [name for name in header.names if name not in outcome and (name != group or name in insisted)]
    declined = {name: "it was not named as a feature" for name in others if features and name not in insisted}
    declined |= {name: "it was ignored as asked" for name in others if name in ignored}
    candidates = [name for name in others if name not in declined]
    if name := next((name for name in directions if name not in candidates), None):
        option = spell(DIRECTION_NAMES[directions[name]])
        raise UsageError(f"{quoted(name)} is not among the features, so it cannot be {option}.")
    insisted |= {*directions, time} if time else set(directions)
    unfit = {name: header.left_out[name] for name in candidates if name in header.left_out and name not in insisted}
    candidates = [name for name in candidates if name not in unfit]
    if not candidates:
        besides = some([*filter(None, [target, companion])]) + (f" and the group, {quoted(group)}" if group else "")
        raise TreecliError(f"{header.source} has no column to learn from besides {besides}.{header.advice}")
    watched = [name for name in declined if finds_suspects and name not in header.left_out]
    watched.sort(key=lambda name: not names_people(name))
    return Roles(
        target,
        candidates,
        categorical,
        numeric,
        ordered={*numeric, *directions, *filter(None, [time])},
        never_dates=numeric,
        weight=weight,
        group=group,
        time=time,
        companion=companion,
        insisted=insisted,
        text=text,
        included=included,
        declined=declined,
        unfit=unfit,
        watched=watched[:_MOST_WATCHED],
        directions=directions,
    )


def _exclusive(header: Header, options: ColumnOptions, *names: str) -> list[list[str]]:
    """The columns of each of these options, of which no two may share one."""
    columns = {name: header.require_all(getattr(options, name), name) for name in names}
    for one, other in combinations(names, 2):
        if both := sorted(set(columns[one]) & set(columns[other])):
            raise UsageError(f"{some(both)} cannot be both {spell(one)} and {spell(other)}.")
    return list(columns.values())
