"""The errors that a user can put right. Their messages say what is wrong, where, and what to do."""


class TreecliError(ValueError):
    """Bad data or a bad model file."""


class UsageError(TreecliError):
    """Options that make no sense."""


class NoRows(TreecliError):
    """An empty table, which is no fault in one file of several."""


def missing_extra(extra: str, purpose: str) -> str:
    return f'{purpose} needs the {extra} extra. In the treecli checkout, run: pip install ".[{extra}]"'
