"""Every failure that raybulk explains. The message is one line that names the cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class RaybulkError(Exception):
    """The run failed and the table is untouched, unless a subclass says otherwise."""

    exit_code = 1


class UsageError(RaybulkError):
    """A setting is missing, mistyped or at odds with another."""

    exit_code = 2


class InputError(RaybulkError):
    """The data cannot be loaded as it stands."""


class StorageError(RaybulkError):
    """A file system refused or failed."""


class ClusterError(RaybulkError):
    """HBase or Ray is unreachable, refused, or is not fit for this load."""


class PartialLoadError(RaybulkError):
    """Some files may be in the table. Resuming the run loads the rest."""

    exit_code = 4


class ReadBackError(RaybulkError):
    """The files were loaded, but the table returns something else."""

    exit_code = 5


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A suffix for a message about a mistyped name; empty when nothing is close."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f" (did you mean {by_folded[close[0]]!r}?)" if close else ""
