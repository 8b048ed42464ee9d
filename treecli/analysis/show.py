"""The options of `show`, and gathering what they ask for: a scorecard, a listing, segments or competing splits."""

from dataclasses import dataclass

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from treecli.analysis.competitors import Competitor, Stumps, competitors
from treecli.analysis.listing import Listing
from treecli.analysis.nodes import ShowDocument, shown
from treecli.analysis.scorecard import Scorecard
from treecli.analysis.segments import Segment, segments
from treecli.common.messages import Note, TreecliError, UsageError, some, spell
from treecli.io.options import Data, ReadOptions
from treecli.model.decision import DecisionOptions
from treecli.model.points import PointsOptions
from treecli.model.survival import RiskOptions
from treecli.model.trained import Trained
from treecli.tasks.scoring import share_seen


@dataclass(frozen=True, kw_only=True)
class ShowOptions(DecisionOptions, PointsOptions, RiskOptions):
    depth: int | None = None
    node: int = 0
    tree: int | None = None
    rules: bool = False
    collapse: bool = False
    pruning: bool = False
    segments: bool = False
    competitors: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.depth is not None and self.depth < 0:
            raise UsageError(f"{spell('depth')} takes a whole number from 0 up.")

    @property
    def tree_options(self) -> list[str]:
        """Those given that are about one tree."""
        own = vars(self).keys() - vars(DecisionOptions()) - vars(PointsOptions()).keys() - {"within"}
        return [name for name in vars(self) if name in own and getattr(self, name) != getattr(ShowOptions, name)]


def scorecard_for(model: Trained, data: Data | None, options: ShowOptions) -> Scorecard | None:
    """An additive model is shown as its card, unless the options ask about one term as a tree."""
    points, others = options.points_scale, options.tree_options + ["data"] * (data is not None)
    if points and others:
        raise UsageError(f"{spell('points')} shows the whole card, so it takes no {spell(others[0])}.")
    is_wanted = points or (model.ensemble.is_additive and not others)
    return Scorecard(model.deciding(options, ranks=True).told_at(options), points) if is_wanted else None


@dataclass(frozen=True)
class ShowResult:
    options: ShowOptions
    listing: Listing
    segments: list[Segment] | None
    competitors: list[Competitor] | None = None
    seen: float | UnsetType | None = UNSET  # the share of any given rows that the model trained on

    def shown(self) -> ShowDocument:
        nodes = shown(self.listing, self.options.rules, self.options.pruning)
        return replace(nodes, segments=self.segments, competitors=self.competitors, seen=self.seen)


def show(
    model: Trained, data: Data | None, options: ShowOptions, reading: ReadOptions, stumps: Stumps, note: Note
) -> ShowResult:
    if options.pruning and not model.report.pruning:
        raise TreecliError(f"This model was not pruned by cross-validation. A tree fitted with {spell('prune')} is.")
    number = 1 if options.tree is None else options.tree
    told = model.deciding(options, ranks=True).told_at(options)
    listing = Listing(told, number, options.node, options.depth, options.collapse)
    if options.competitors:
        listing.require_answers(spell("competitors"))
    if options.segments and data is None:
        listing.require_answers(spell("segments"), f" It can count on labelled rows, given as {spell('data')}.")
    if data is None:
        if options.competitors:
            raise UsageError(
                f"A model keeps no rows, so {spell('competitors')} needs labelled ones as {spell('data')}."
            )
        return ShowResult(options, listing, segments(listing) if options.segments else None)
    if not (options.segments or options.competitors):
        raise UsageError(f"{spell('data')} goes with {spell('segments')} or {spell('competitors')}.")

    from treecli.data.labelled import PreloadedRows, read_labelled  # pandas, which a listing can do without

    schema, found = model.schema, None
    if options.competitors:
        whole = PreloadedRows(data, schema, None, reading, note)
        rows = whole.dataset(model.used_features, note)
        if whole.faults:
            names = [schema.features[at].name for at in whole.faults]
            note(f"Columns that are absent or unreadable do not compete: {some(names)}.")
        features = [at for at in range(schema.dense_count) if schema.sources([at])[0] not in whole.faults]
        found = competitors(listing, rows, whole.schema, features, stumps)
    else:
        rows = read_labelled(data, schema, model.used_features, reading, note)
    return ShowResult(
        options, listing, segments(listing, rows) if options.segments else None, found, share_seen(model, rows)
    )
