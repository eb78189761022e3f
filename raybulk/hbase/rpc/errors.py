"""How a call fails, sorted by what the caller may do next."""

from raybulk.errors import ClusterError

_LONGEST_CAUSE = 400


class TableNotFoundError(ClusterError):
    pass


class AuthenticationError(ClusterError):
    """We could not prove who we are, or the server could not."""


class RemoteError(ClusterError):
    """The server refused the call, and would again."""

    def __init__(self, message: str, java_class: str = "") -> None:
        super().__init__(message)
        self.java_class = java_class


class AccessDeniedError(RemoteError):
    pass


class TransientError(ClusterError):
    """The same call may work a little later."""


class BusyError(TransientError):
    """The server turned the call away before running it."""


class RegionMovedError(TransientError):
    """The call did not run: the region, or the master, is not where we thought."""


class UnreachableError(RegionMovedError):
    """The call was never sent."""


class ReplyLostError(TransientError):
    """The call was sent, and may or may not have run."""


class ScannerLostError(TransientError):
    """The server has forgotten a scan."""


_KINDS: dict[str, type[ClusterError]] = {
    name: kind
    for kind, names in {
        BusyError: (
            "RegionTooBusyException",
            "CallQueueTooBigException",
            "CallDroppedException",
            "RpcThrottlingException",
            "MultiActionResultTooLarge",
            "RetryImmediatelyException",
            "PleaseHoldException",
        ),
        RegionMovedError: (
            "NotServingRegionException",
            "RegionMovedException",
            "RegionOpeningException",
            "WrongRegionException",
            "RegionServerStoppedException",
            "RegionServerAbortedException",
            "ServerNotRunningYetException",
            "MasterNotRunningException",
            "MasterStoppedException",
        ),
        ScannerLostError: (
            "UnknownScannerException",
            "ScannerResetException",
            "OutOfOrderScannerNextException",
            "LeaseException",
        ),
        ReplyLostError: ("TimeoutIOException", "CallTimeoutException"),
        TableNotFoundError: ("TableNotFoundException",),
    }.items()
    for name in names
}


def remote_error(java_class: str, trace: bytes, server: object) -> ClusterError:
    """The error for a Java exception that `server` sent."""
    name = java_class.rpartition(".")[2]
    cause = one_line(trace.decode(errors="backslashreplace").replace(f"{java_class}: ", ""))
    if name == "AccessDeniedException" and cause == "Authentication is required":
        return AuthenticationError(
            f"HBase at {server} requires Kerberos: set HBASE_CONF_DIR to a folder with the cluster's site "
            "files, where hbase.security.authentication is kerberos"
        )
    if name == "AccessDeniedException":
        return AccessDeniedError(f"HBase denied access: {cause}", name)
    message = f"HBase at {server} answered {name}: {cause}"
    return _KINDS[name](message) if name in _KINDS else RemoteError(message, name)


def one_line(text: str) -> str:
    """The start of a peer's text, safe to print."""
    line = text.strip().partition("\n")[0][:_LONGEST_CAUSE]
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)


def reason(error: Exception) -> str:
    """A socket error without its number."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
