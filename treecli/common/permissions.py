"""Who may read a file, so that an output is no more readable than the files that it was made from."""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass

from treecli.common.input_files import files_of


@dataclass(frozen=True)
class Permissions:
    """The most that an output may allow: reading by those whom every input lets read it. By default, anyone."""

    mode: int = 0o777  # the permission bits that an output may have
    groups: frozenset[int] = frozenset()  # of the inputs that their group may read, and others may not

    def of(self, *inputs: object) -> "Permissions":
        """These permissions, narrowed by some inputs. `-` is stdin, and what is no regular file sets no limit."""
        mode, groups = self.mode, self.groups
        for source in files_of(inputs):
            with suppress(OSError, ValueError):  # the reader reports a missing input
                found = os.fstat(0) if source == "-" else os.stat(source)
                if stat.S_ISREG(found.st_mode) and not found.st_mode & stat.S_IROTH:
                    mode &= ~stat.S_IRWXO if found.st_mode & stat.S_IRGRP else stat.S_IRWXU
                    groups |= {found.st_gid}
        return Permissions(mode, groups)

    def narrowed(self, mode: int, group: int) -> int:
        """The mode for a file of this group. Another group than the inputs' has other members."""
        return stat.S_IMODE(mode) & self.mode & (0o777 if self.groups <= {group} else stat.S_IRWXU)


UNRESTRICTED = Permissions()
