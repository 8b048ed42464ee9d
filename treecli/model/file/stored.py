"""The `meta` of a version 3 file, as types. They are the format's definition, and msgspec holds a file to them.

They are apart from the live classes, so that those can change. Fields are matched to live ones by attribute name. To
rename a live field, rename it here too and keep the file's key with `field(name=...)`. A field that is added needs a
default that gives earlier files their meaning, which is how version 2 is read.

Settings, scores and the other records that `fit --json` prints are stored as they are, since their keys are fixed.
"""

import sys
from collections.abc import Sequence
from typing import Annotated, Generic, Literal

from msgspec import Meta, Struct, field

from treecli.common.arrays import Label
from treecli.data.schema import is_boolean
from treecli.model.ensemble import ModelKind
from treecli.model.file.packing import Run
from treecli.model.links import Link
from treecli.model.report import CandidateScore, Lookahead, ModelWarning, PruningStep, ScoresOfTask
from treecli.model.settings import Settings

_Finite = Annotated[float, Meta(gt=-1e150, lt=1e150)]
_Number = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
_Amount = Annotated[float, Meta(ge=0, lt=1e150)]
_Share = Annotated[float, Meta(ge=0, le=1)]
_Index = Annotated[int, Meta(ge=0)]
_DecimalMark = Annotated[str, Meta(pattern=r"\A[.,]\Z")]


class StoredVocabulary(Struct, frozen=True):
    names: list[str]
    frequent_count: _Index
    other_spellings: dict[str, _Index] = {}
    decimal: _DecimalMark | None = None
    case_sensitive: bool = False
    boolean: bool = False
    has_unlisted: bool = False

    def __post_init__(self) -> None:
        count = len(self.names)
        if self.frequent_count > count or max(self.other_spellings.values(), default=-1) >= count:
            raise ValueError("an index is past the names")
        if self.boolean and not is_boolean(self.names):
            raise ValueError("the names are no yes and no")


class StoredMarkers(Struct, frozen=True):
    added: list[str]
    removed: list[str]
    built_in: tuple[str, ...] = ("N/A", "NaN", "null", "None", "?", "-", "#N/A", "NA", "\\N", ".")
    any_word: bool = False


class StoredCellFormat(Struct, frozen=True):
    odd_forms: tuple[str, ...] = ()
    padded: tuple[str, ...] = ()
    zero_one: bool = False
    offsets: bool = False
    offset: Annotated[int, Meta(gt=-86400, lt=86400)] | None = 0
    partly_zoned: bool = False
    marker_as_date: bool = False


class StoredDatePart(Struct, frozen=True):
    unit: Literal["month", "weekday", "day", "hour"]
    source: _Index
    local: bool = False


class StoredTerm(Struct, frozen=True):
    text: str
    source: _Index


_NO_VOCABULARY, _PLAIN_FORMAT = StoredVocabulary([], 0), StoredCellFormat()


class StoredColumn(Struct, omit_defaults=True):
    name: str
    kind: Literal["numeric", "categorical", "date", "time", "text"]
    decimal: _DecimalMark
    date_style: str
    vocabulary: StoredVocabulary = _NO_VOCABULARY
    cell_format: StoredCellFormat | None = field(default=_PLAIN_FORMAT, name="written")
    part: StoredDatePart | None = None  # these two are the keys of DERIVATIONS
    term: StoredTerm | None = None
    latest: float | None = None
    units: dict[str, Annotated[int, Meta(ge=0, le=12)]] = {}
    markers: StoredMarkers | None = None

    def share_defaults(self) -> None:
        """msgspec omits only the default object itself, and defaults would be most of a wide table's file.

        Setting a field in `__post_init__` instead aborts the process under msgspec 0.19 and 0.20.
        """
        self.vocabulary = _NO_VOCABULARY if self.vocabulary == _NO_VOCABULARY else self.vocabulary
        self.cell_format = _PLAIN_FORMAT if self.cell_format == _PLAIN_FORMAT else self.cell_format


class StoredSchema(Struct):
    features: Annotated[list[StoredColumn], Meta(min_length=1)]
    target: StoredColumn
    markers: StoredMarkers
    labels: list[Label]
    weight: StoredColumn | None = None
    reads_as_shown: bool = False
    companion: StoredColumn | None = None


class StoredScheme(Struct):
    by: Literal["group", "duplicates", "time"]
    column: str | None
    folds: int


class StoredSpread(Struct):
    predicted: float
    actual: float
    low: float
    high: float


class StoredCurves(Struct, frozen=True, omit_defaults=True):
    roc: list[tuple[float, float]] = []
    spreads: list[StoredSpread] = []


class StoredFingerprints(Struct):
    features: list[_Index]
    sampled: _Share
    bits: Annotated[bytes, Meta(min_length=1)]
    twins: _Share


class StoredDistribution(Struct, omit_defaults=True):
    shares: list[_Share]
    low: _Number | None = None
    high: _Number | None = None
    edges: list[_Number] = []
    categories: list[_Index] = []
    leeway: _Share = 0.0
    design_effect: Annotated[float, Meta(ge=1, lt=1e150)] = 1.0

    def __post_init__(self) -> None:
        if len(self.shares) != len(self.edges) + len(self.categories) + 3 or (self.edges and self.categories):
            raise ValueError("the shares do not fit the bins")


class StoredProfile(Struct):
    rows: Annotated[int, Meta(ge=1, lt=2**62)]
    columns: dict[str, StoredDistribution]
    answers: list[_Number]


class StoredOutOfCore(Struct):
    rows_a_tree: _Index | None


class StoredReport(Struct, Generic[ScoresOfTask]):
    rows: int
    options: Settings
    left_out: dict[str, str]
    baseline: list[float]
    scores: dict[Literal["train", "cv", "oob", "test", "shuffled"], ScoresOfTask] = {}
    pruning: list[PruningStep] = []
    curves: StoredCurves = StoredCurves()
    candidates: list[CandidateScore] = []
    lookahead: Lookahead | None = None
    median: float | None = None
    found: StoredScheme | None = None
    warnings: list[ModelWarning] = []
    importances: list[_Share] | None = None
    fingerprints: StoredFingerprints | None = None
    profile: StoredProfile | None = None
    out_of_core: StoredOutOfCore | None = None


class StoredEnsemble(Struct, forbid_unknown_fields=True):  # since to ignore a part would change the answers
    kind: ModelKind
    criterion: str
    base: Sequence[_Finite]
    divisor: Annotated[float, Meta(ge=1, lt=1e150)]
    link: Link
    hard_voting: bool
    trees: Annotated[list[Run], Meta(min_length=1)]


class StoredIntervals(Struct, forbid_unknown_fields=True):
    features: list[_Index]
    centre: StoredEnsemble
    scale: StoredEnsemble
    unit: Annotated[float, Meta(ge=0, lt=1e151)]
    quantiles: Annotated[list[_Finite], Meta(min_length=1)]
    rows: Annotated[int, Meta(ge=2, lt=2**31)]
    never_negative: bool


class StoredSurvival(Struct, forbid_unknown_fields=True):
    times: Annotated[list[_Amount], Meta(min_length=1)]
    cumulative: list[_Amount]
    last: _Amount
    horizon: _Amount
    events: _Index
    leaf_events: list[_Index] = []

    def __post_init__(self) -> None:
        if len(self.times) != len(self.cumulative) or self.horizon > self.last:
            raise ValueError("the times do not fit")
        if self.times != sorted(self.times) or self.cumulative != sorted(self.cumulative):
            raise ValueError("the curve falls")


class StoredDecision(Struct, forbid_unknown_fields=True):
    positive: Literal[0, 1]
    threshold: _Share | None
    cost_ratio: Annotated[float, Meta(gt=0, le=sys.float_info.max)] | None


class StoredMeta(Struct, Generic[ScoresOfTask], omit_defaults=True):
    schema: StoredSchema
    report: StoredReport[ScoresOfTask]
    ensemble: StoredEnsemble
    decision: StoredDecision | None = None  # if a user stated one
    intervals: StoredIntervals | None = None
    class_weights: Sequence[_Amount] = ()  # that tilt answers, and not probabilities
    survival: StoredSurvival | None = None
