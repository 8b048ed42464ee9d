"""Cleaning a column of free text into its words with a space round each, as io/cells/words.py does."""

from functools import cache

from treecli.common.messages import TreecliError, either, quoted, spell
from treecli.export.inputs import TextInput
from treecli.export.sql import literals
from treecli.export.sql.dialects import DIALECTS
from treecli.export.sql.stages import Cleaned, Names, Stages, cell, with_missing
from treecli.export.tree_code import Test
from treecli.io.cells.words import SEPARATORS, UNSPACED, caseless, character_ranges, spaced_words


def clean_texts(one: TextInput, stages: Stages, names: Names) -> Cleaned:
    dialect, name = stages.dialect, names.new(one.column.name)
    if not (dialect.composed and dialect.code_point):
        able = either([key for key, other in DIALECTS.items() if other.composed])
        raise TreecliError(
            f"This model asks about the words in {quoted(one.column.name)}, which SQLite cannot tell apart. Give "
            f"{spell('dialect')}: {able}. Or fit with {spell('ignore', one.column.name)}."
        )
    separators, unspaced = (character_ranges(ranges, dialect.code_point) for ranges in (SEPARATORS, UNSPACED))
    blanks = " || ".join(f"CHR({code})" for code in range(0x3001) if chr(code).isspace())
    text = stages.let("text", f"TRIM(CAST({cell(one.column.name)} AS TEXT), {blanks})")
    is_missing = [f"{text} IN {literals.texts(one.gaps.texts)}"]
    is_missing += [f"LOWER({text}) IN {literals.texts(one.gaps.any_case)}"] if one.gaps.any_case else []
    text = stages.let("filled", f"CASE WHEN NOT ({' OR '.join(is_missing)}) THEN {text} END")
    text = _caseless(dialect.composed.format(text), {"'", *"".join(map(spaced_words, one.terms))})
    text = stages.let("words", _replaced(f"' ' || {text} || ' '", f"([{unspaced}])", r" \1 "))
    text = _replaced(text, f"[{separators}']{{2,}}|[{separators}]", " ")

    def condition(test: Test) -> str:
        if (term := test.question.contains) is None:
            return with_missing(test, f"t.{name}", None)
        found = f"STRPOS(t.{name}, {literals.text(spaced_words(term))})"
        return f"{found} > 0" if test.yes else f"{found} = 0 OR t.{name} IS NULL"

    return Cleaned({name: text}, condition)


def _replaced(text: str, pattern: str, replacement: str) -> str:
    """Escaped strings mean the same whatever PostgreSQL's `standard_conforming_strings`."""
    escaped = ("E" + literals.text(one.replace("\\", "\\\\")) for one in (pattern, replacement))
    return f"REGEXP_REPLACE({text},\n  {', '.join(escaped)}, 'g')"


def _caseless(text: str, letters: set[str]) -> str:
    """The text with every form of these letters folded. LOWER would depend on the database's locale."""
    changes = {old: new for old, new in _case_changes().items() if letters.issuperset(new)}
    for old in (old for old, new in changes.items() if len(new) != 1):
        text = f"REPLACE({text}, {literals.text(old)}, {literals.text(changes[old])})"
    plain = {old: new for old, new in changes.items() if len(new) == 1}
    return f"TRANSLATE({text},\n  {literals.text(''.join(plain))},\n  {literals.text(''.join(plain.values()))})"


@cache
def _case_changes() -> dict[str, str]:
    characters = map(chr, range(0x20000))  # none past the second plane has a case
    return {one: folded for one in characters if (folded := caseless(one)) != one}
