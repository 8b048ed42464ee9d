"""A tree as shallow chains of tests, which is how SQL and Python both write it.

Parsers limit nesting, and trees can be thousands of levels deep. So each split nests only its simpler child, and
carries on with the other in the same chain. Nesting then grows with the logarithm of the leaves, at worst.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from treecli.data.schema import Schema
from treecli.errors import TreecliError
from treecli.io.numerals import parse_number
from treecli.model.conditions import Question, question_at
from treecli.model.model import Trained
from treecli.model.tree import Tree
from treecli.options import spell
from treecli.words import either, exact_number


@dataclass(frozen=True)
class Step:
    """If `question` is answered `yes`: give `value`, or open a chain. With no question, end a chain with `value`."""

    nesting: int
    question: Question | None
    yes: bool
    value: str | None

    @property
    def takes_missing(self) -> bool:
        return self.question is not None and self.question.missing_yes == self.yes


def steps(tree: Tree, schema: Schema, leaf_values: Sequence[str]) -> Iterator[Step]:
    """A subtree whose leaves all have one value is written as that value."""
    no, is_split = tree.nodes["no"].tolist(), tree.is_split.tolist()
    values: list[str | None] = [None] * len(no)
    nestings = [0] * len(no)
    for node in reversed(range(len(no))):
        if not is_split[node]:
            values[node] = leaf_values[no[node]]
        elif values[node + 1] is not None and values[node + 1] == values[no[node]]:
            values[node] = values[node + 1]
        else:
            simpler, other = sorted((nestings[node + 1], nestings[no[node]]))
            nestings[node] = max(simpler + 1, other)
    pending = [(0, 0)]
    while pending:
        node, nesting = pending.pop()
        if values[node] is not None:
            yield Step(nesting, None, False, values[node])
            continue
        yes = nestings[node + 1] <= nestings[no[node]]
        nested, following = (node + 1, no[node]) if yes else (no[node], node + 1)
        yield Step(nesting, question_at(tree, node, schema), yes, values[nested])
        pending.append((following, nesting))
        if values[nested] is None:
            pending.append((nested, nesting + 1))


def accepted_texts(question: Question) -> list[str]:
    """The listed categories in every spelling seen, and as a typed number or boolean turns into text."""
    texts, vocabulary = question.category_spellings, question.column.vocabulary
    if vocabulary.decimal:
        numbers = [parse_number(name, vocabulary.decimal) for name in question.category_names]
        texts += [form(number) for number in numbers if abs(number) < 2**53 for form in (exact_number, repr)]
    elif {name.lower() for name in vocabulary.names} <= {"true", "false"}:
        for name in question.category_names:
            texts += [name.lower(), name.title(), str(int(name.lower() == "true"))]
    return list(dict.fromkeys(texts))


def too_large(model: Trained, language: str) -> TreecliError:
    leaves = model.ensemble.trees.leaf_count
    names = ([] if model.ensemble.is_single_tree else ["n_trees"]) + ["max_depth", "max_leaf_nodes", "min_samples_leaf"]
    options = either([spell(name) for name in names])
    return TreecliError(
        f"With {leaves:,} leaves, this model is too large for {language}. Fit a smaller one with {options}."
    )
