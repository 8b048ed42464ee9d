"""A split as a question, and a path as merged conditions. Every view and export words a split through these."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from treecli.common.messages import either
from treecli.data.derived.terms import quoted_term
from treecli.data.schema import Column, Schema
from treecli.kernel.common.dtypes import MASK_BITS, SplitKind
from treecli.model.trees.tree import Tree

MISSING_FOOTER = "A missing value follows the larger branch (No on a tie) where training had none."


def _set_off(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if set(name) & set(',{}"') else name


def _names(column: Column, indices: Iterable[int]) -> list[str]:
    return [column.vocabulary.names[index] for index in sorted(indices)]


def _first_names(column: Column, indices: frozenset[int], most: int | None) -> list[str]:
    return _first(list(map(_set_off, _names(column, indices))), most)


def _first(names: list[str], most: int | None) -> list[str]:
    return names if most is None or len(names) <= most + 1 else [*names[:most], f"{len(names) - most:,} others"]


def _membership(column: Column, indices: frozenset[int], most: int | None = None, negated: bool = False) -> str:
    names = _names(column, indices)
    if column.derivation:  # its names are ours, so they need no braces to set them off
        return f"is {'not ' * negated}{either(names)}"
    shown = list(map(_set_off, names))
    if most is not None and len(shown) > most + 1:
        shown[most:] = [f"and {len(names) - most:,} more"]
    return "not " * negated + "in {" + ", ".join(shown) + "}"


def containment(name: str, terms: Sequence[str], contains: bool, most: int | None = None) -> str:
    """That a column contains all of these terms, or none of them."""
    shown = _first(list(map(quoted_term, terms)), most)
    return f"{name} contains {either(shown, 'and')}" if contains else f"{name} does not contain {either(shown)}"


def _parts_zero_from_one(column: Column, threshold: float | None) -> bool:
    return (
        column.cell_format is not None and column.cell_format.zero_one and threshold is not None and 0 <= threshold < 1
    )


@dataclass(frozen=True)
class Question:
    """`column <= threshold?`, `column in categories?`, `column contains term?` or, with none, `column is missing?`."""

    column: Column
    threshold: float | None
    categories: frozenset[int] | None
    missing_yes: bool
    missing_seen: bool  # False if the node trained on no missing value
    contains: str | None = None

    @property
    def category_names(self) -> list[str]:
        return _names(self.column, self.categories or ())

    @property
    def shown_threshold(self) -> float | str | None:
        return None if self.threshold is None else self.column.shown(self.threshold)

    def in_words(self, most_categories: int | None = None) -> str:
        if self.categories is None or self.column.derivation:
            return self.text()
        names = _first_names(self.column, self.categories, most_categories)
        return f"{self.column.name} is {either(names + ['missing'] * (self.missing_yes and self.missing_seen))}?"

    def text(self, most_categories: int | None = None, exact: bool = False) -> str:
        """The question as listings print it. With `exact`, a 0/1 column keeps its threshold, for a program."""
        if self.contains is not None:
            return f"{containment(self.column.name, [self.contains], True)}?"
        if not exact and _parts_zero_from_one(self.column, self.threshold):
            test = "is 0"
        elif self.threshold is not None:
            test = f"<= {self.column.text(self.threshold)}"
        elif self.categories is not None:
            test = _membership(self.column, self.categories, most_categories)
        else:
            return f"{self.column.name} is missing?"
        return f"{self.column.name} {test}{' or missing' if self.missing_yes and self.missing_seen else ''}?"


def question_at(tree: Tree, node: int, schema: Schema) -> Question:
    threshold, feature, _, listed, kind, missing_yes, missing_seen = tree.nodes[node].item()
    if term := schema.terms.get(feature):
        return Question(schema.features[term.source], None, None, False, True, term.text)
    categories = None
    if kind == SplitKind.FEW_CATEGORIES:
        categories = frozenset(bit for bit in range(MASK_BITS) if listed >> bit & 1)
    elif kind == SplitKind.MANY_CATEGORIES:
        categories = frozenset(tree.lists[listed + 1 : listed + 1 + tree.lists[listed]].tolist())
    threshold = threshold if kind == SplitKind.THRESHOLD else None
    return Question(schema.features[feature], threshold, categories, bool(missing_yes), bool(missing_seen))


@dataclass(frozen=True)
class Condition:
    """All that a path has asked of one column."""

    column: Column
    above: float | None = None
    at_most: float | None = None
    among: frozenset[int] | None = None
    not_among: frozenset[int] = frozenset()
    contains: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    present: bool = True  # whether any value can pass
    missing: bool = True  # whether a missing value passes
    missing_seen: bool = False

    def narrowed(self, question: Question, yes: bool) -> "Condition":
        result = replace(
            self,
            missing=self.missing and question.missing_yes == yes,
            missing_seen=self.missing_seen or question.missing_seen,
        )
        if (term := question.contains) is not None:
            return (
                replace(result, contains=(*self.contains, term)) if yes else replace(result, lacks=(*self.lacks, term))
            )
        if (threshold := question.threshold) is not None:
            if yes:
                return replace(result, at_most=min(threshold, math.inf if self.at_most is None else self.at_most))
            return replace(result, above=max(threshold, -math.inf if self.above is None else self.above))
        if (categories := question.categories) is None:
            return replace(result, present=self.present and not yes)
        if yes:
            return replace(
                result, among=(categories if self.among is None else self.among & categories) - self.not_among
            )
        among = None if self.among is None else self.among - categories
        return replace(result, among=among, not_among=self.not_among | categories)

    def in_words(self, most_categories: int | None = None) -> str:
        """The condition as a person would say it: listing the shorter side of training's categories."""
        if self.present and (self.contains or self.lacks):
            return self._of_terms(most_categories)
        vocabulary, listed, negated = self.column.vocabulary, self.among or self.not_among, self.among is None
        if not listed or not self.present or self.among == frozenset():
            return self.text()
        if negated and not vocabulary.has_unlisted and len(listed) < len(vocabulary.names) <= 2 * len(listed):
            listed, negated = frozenset(range(len(vocabulary.names))) - listed, False
        test = f"{self.column.name} is {'not ' * negated}{either(_first_names(self.column, listed, most_categories))}"
        return f"({test}, or is missing)" if self.missing and self.missing_seen else test

    def text(self, exact: bool = False) -> str:
        name = self.column.name
        if not self.present or self.among == frozenset():
            return f"{name} is missing"
        if self.contains or self.lacks:
            return self._of_terms()
        if listed := self.among or self.not_among:
            test = f"{name} {_membership(self.column, listed, negated=self.among is None)}"
        elif not exact and _parts_zero_from_one(self.column, self.at_most if self.above is None else self.above):
            test = f"{name} is {int(self.above is not None)}"
        elif self.at_most is not None:
            low = "" if self.above is None else f"{self.column.text(self.above)} < "
            test = f"{low}{name} <= {self.column.text(self.at_most)}"
        elif self.above is not None:
            test = f"{name} > {self.column.text(self.above)}"
        else:
            return f"{name} is not missing"
        if self.missing and self.missing_seen:
            return f"({test}, or is missing)" if self.column.derivation and listed else f"({test} or missing)"
        return f"({test})" if self.column.derivation and len(listed) > 1 else test

    def brief(self) -> str:
        """The condition without its column's name, for a table of one column's steps."""
        column = self.column
        if not self.present:
            return "(missing)"
        if self.contains or self.lacks:
            return self._of_terms().removeprefix(f"{column.name} ")
        if self.among is not None:
            return ", ".join(_first_names(column, self.among, None))
        if self.not_among:
            return "(any other, or missing)" if self.missing else "(any other)"
        if _parts_zero_from_one(column, self.at_most if self.above is None else self.above):
            return str(int(self.above is not None))
        ends = ("over", self.above), ("up to", self.at_most)
        return ", ".join(f"{word} {column.text(end)}" for word, end in ends if end is not None) or "(not missing)"

    def _of_terms(self, most: int | None = None) -> str:
        """A missing text contains nothing, so it needs a mention only if it is ruled out for being missing."""
        name = self.column.name
        tests = [f"{name} is not missing"] if not (self.missing or self.contains) else []
        tests += [containment(name, self.contains, True)] if self.contains else []
        tests += [containment(name, self.lacks, False, most)] if self.lacks else []
        return " and ".join(tests)


def exact_rule(conditions: Iterable[Condition]) -> str:
    """A path's conditions as JSON and CSV have them."""
    return " and ".join(condition.text(exact=True) for condition in conditions) or "all rows"
