"""How the command line spells an option."""

import shlex

_SHORT = {"path": "-o"}


def as_flag(name: str, value: object) -> str:
    if value is False:
        return as_flag(f"no_{name}", True)
    flag = _SHORT.get(name) or "--" + name.replace("_", "-")
    return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"
