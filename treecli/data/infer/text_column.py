"""A column whose kind is being decided, and what follows if some cells do not fit: categories, or an error."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from treecli.common.arrays import Floats, Mask
from treecli.common.messages import Note, TreecliError, percent, quoted, spell
from treecli.data.infer.column_profile import ColumnProfile, Reading
from treecli.data.infer.identifiers import names_codes
from treecli.data.infer.measurements import are_codes, are_measurements, with_unit
from treecli.data.infer.rare_dates import look_like_dates
from treecli.io.column_names import fold
from treecli.io.table import Table
from treecli.kernel.common.dtypes import MASK_BITS

_DIGITS_AND_MARKS = re.compile(r"[-+\d.,\s]")


@dataclass(frozen=True)
class TextColumn:
    table: Table
    name: str
    profile: ColumnProfile
    override: str  # the option that makes the column text
    note: Note

    def example(self, among: Mask) -> str:
        row = self.profile.cells.first_row(among)
        return f"{self.table.place(self.name, row)}: {quoted(self.profile.cells.text_at(row))}"

    def all_fit(self, values: Floats, noun: str, known: bool = False) -> bool:
        """Whether each distinct text has a value. If not the column is text, or else this raises."""
        profile, counts = self.profile, self.profile.cells.counts
        misfits = profile.filled & np.isnan(values)
        if not misfits.any():
            return True
        if noun == "number" and not known and self._are_codes(misfits):
            self.note(f"{self.example(misfits)} is no number, so the column is read as codes.")
            return False
        share = 1 - counts[misfits].sum() / counts[profile.filled].sum()
        shown = misfits & profile.has_digit if (misfits & profile.has_digit).any() else misfits
        fault = f"{self.example(shown)} is not a {noun}"
        fault += f", though {percent(share)} of the column is." if share > 0.5 else "."
        if profile.cells.first_row(shown) == 0:
            fault += " If that line holds units or a second header, remove it."
        # A few times are let off, since scores and ratios look the same.
        if known or (share >= 0.9 - 1e-12 and noun != "time") or (profile.filled & ~misfits).sum() > MASK_BITS:
            raise self._error(fault, noun)
        self._refuse_if_ordered(may_be_dates=noun == "date")
        self.note(f"{fault} The column is read as text; {spell('na')} marks a word as missing.")
        return False

    def check_text(self, may_be_dates: bool) -> None:
        """For a column that is mostly no numbers or dates: refuse it, or add a note, if it was meant to be."""
        profile = self.profile
        self._refuse_if_ordered(may_be_dates)
        self._note_one_word([profile.numbers, profile.dates, profile.times] if may_be_dates else [profile.numbers])
        if 8 < profile.filled.sum() <= MASK_BITS and all(map(with_unit, profile.sample_texts)):
            self.note(
                f"{self.example(profile.filled)} looks like a number with a unit. With so few values the column is "
                f"read as text; {spell('numeric', self.name)} has it ordered."
            )

    def is_padded_code(self) -> bool:
        profile = self.profile
        if profile.is_code:
            self._refuse_if_ordered(may_be_dates=True)  # such as 01022024
            also = "" if profile.numbers.share == 1 else f", and {spell('na')} for any word that means missing"
            self.note(
                f"{self.example(profile.padded)} is zero-padded, so the column is read as text. "
                f"If these are amounts, give {spell('numeric')}{also}."
            )
        return profile.is_code

    def _are_codes(self, others: Mask) -> bool:
        profile = self.profile
        numbers = profile.some(profile.filled & ~others)
        return profile.has_many_values and are_codes(profile.some(others), numbers, names_codes(self.name))

    def _refuse_if_ordered(self, may_be_dates: bool) -> None:
        """As categories, many numbers or dates would lose their order, and most would be too rare to use."""
        profile = self.profile
        if not profile.has_many_values or (profile.filled & profile.has_digit).sum() <= MASK_BITS:
            return
        if may_be_dates and look_like_dates(self.name, profile.sample_texts):
            others = profile.filled & profile.has_digit & np.isnan(profile.dates.best)
            shown = others if others.any() else profile.filled & ~profile.has_digit
            raise self._error(f"{self.example(shown)} is not a date in a form that is read.", "date")
        others = profile.filled & np.isnan(profile.numbers.best)
        if are_measurements(profile.sample_texts) and not profile.is_code and not self._are_codes(others):
            raise self._error(f"{self.example(self._unusual(others))} cannot be read as a number.", "number")

    def _unusual(self, among: Mask) -> Mask:
        """Of the cells `among`, those that differ from most of the column in more than digits, if any do."""
        dresses = [_DIGITS_AND_MARKS.sub("", text) for text in self.profile.cells.texts]
        usual = Counter(dresses).most_common(1)[0][0]
        unusual: Mask = among & np.array([dress != usual for dress in dresses])
        return unusual if unusual.any() else among

    def _error(self, fault: str, noun: str) -> TreecliError:
        cures = {
            "date": f"Correct such cells, give their form with {spell('date_format')}",
            "number": "Make such cells plain numbers",
        }
        return TreecliError(
            f"{fault} {cures.get(noun, 'Correct such cells')}, mark one as missing with {spell('na')}, or give "
            f"{self.override}."
        )

    def _note_one_word(self, readings: list[Reading]) -> None:
        """Add a note if one word, however common, is all that makes the column text."""
        profile = self.profile
        for reading in readings:
            words = profile.filled & np.isnan(reading.best)
            if reading.share and words.sum() < 5 and len(set(map(fold, profile.some(words)))) == 1:
                self.note(
                    f"{self.example(words)} is the column's only word, and makes it text. "
                    f"If it means missing, give {spell('na', profile.some(words)[0])}."
                )
                return
