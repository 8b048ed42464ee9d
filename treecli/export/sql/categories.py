"""Cleaning a column of categories: each spelling becomes the name that the trees ask about."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from treecli.export.category_input import CategoryInput
from treecli.export.inputs import NumberInput
from treecli.export.loaders import is_long_code
from treecli.export.sql import literals, numbers
from treecli.export.sql.stages import Cleaned, Names, Stages, with_missing
from treecli.export.tree_code import Test
from treecli.io.cells.numerals import PLAIN, parse_number

_DOTLESS = str.maketrans("İı", "ii")  # what LOWER does with these and with I depends on the locale


def clean_categories(one: CategoryInput, stages: Stages, names: Names) -> Cleaned:
    name = names.new(one.column.name)
    if one.as_number:
        return Cleaned({name: _by_value(one, one.as_number, stages)}, category_condition(name), f"t.{name} = ''")
    return Cleaned({name: _by_text(one, stages)}, category_condition(name))


def category_condition(name: str) -> Callable[[Test], str]:
    def condition(test: Test) -> str:
        listed = f"{'IN' if test.yes else 'NOT IN'} {literals.texts(test.question.category_names)}"
        return with_missing(test, f"t.{name}", None if test.question.categories is None else listed)

    return condition


def _by_text(one: CategoryInput, stages: Stages) -> str:
    column = one.column.name
    text = stages.text_of(column, stages.dialect.date_as_text) if one.looks_like_dates else stages.text_of(column)
    others = {spelling: name for spelling, name in (one.spellings | one.typed).items() if spelling != name}
    caseless = {name.lower(): name for name in _caseless(one)} | one.aliases
    lowered = [f"WHEN {literals.text(lower)} THEN {literals.text(name)}" for lower, name in caseless.items()]
    rest = literals.case(*lowered, f"ELSE {text}", subject=f"LOWER({text})") if lowered else text
    return literals.case(*_whens(text, others), f"ELSE {rest}")


def _caseless(one: CategoryInput) -> list[str]:
    """The listed names that match in any letter case, and that no engine's LOWER can confuse with another."""
    vocabulary = one.column.vocabulary
    alike = Counter(name.translate(_DOTLESS).lower() for name in vocabulary.names)
    return [
        name
        for name in one.listed
        if name.lower() != name.upper()
        and vocabulary.key(name.lower()) == vocabulary.key(name.upper()) == vocabulary.key(name)
        and alike[name.translate(_DOTLESS).lower()] == 1
    ]


def _by_value(one: CategoryInput, as_number: NumberInput, stages: Stages) -> str:
    """Empty for a cell that has a digit but is no plain number, since `predict` might find a category in it."""
    column, decimal = one.column.name, as_number.column.decimal
    text, value = stages.text_of(column), stages.let("number", numbers.number(as_number, stages))
    odd = {
        spelling: name
        for spelling, name in one.spellings.items()
        if name
        and (is_long_code(spelling) or not PLAIN[decimal].fullmatch(spelling) or spelling.lower() in one.aliases)
    }
    values = {name: parse_number(name, decimal) for name in one.keyed}
    return literals.case(
        *_whens(text, odd),
        f"WHEN {value} IS NULL THEN NULL",
        *(
            f"WHEN {value} = {numbers.literal(number, stages.dialect)} THEN {literals.text(name)}"
            for name, number in values.items()
            if abs(number) < 2**53 or not is_long_code(name)
        ),
        f"WHEN {value} = {numbers.UNREADABLE} AND TRIM(LOWER({text}), {literals.LETTERS} || ' ') <> '' THEN ''",
        "ELSE 'another'",
    )


def _whens(text: str, meanings: Mapping[str, str | None]) -> list[str]:
    spellings = defaultdict(list)
    for spelling, name in meanings.items():
        spellings["NULL" if name is None else literals.text(name)].append(spelling)
    return [f"WHEN {text} IN {literals.texts(texts)} THEN {name}" for name, texts in spellings.items()]
