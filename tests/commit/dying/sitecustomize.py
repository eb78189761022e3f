"""With this folder on PYTHONPATH, the process that stores a run's document is killed as it does so.

DIE_AT is `before:` or `after:` and the start of the document's name, such as 000001-prepared or report.
"""

import os
import signal
import sys
from pathlib import Path

_moment, _, _name = os.environ["DIE_AT"].partition(":")


def _watch(event, arguments):
    if event == "os.rename" and ".draft-" in str(arguments[0]) and Path(arguments[1]).name.startswith(_name):
        if _moment == "after":
            os.link(arguments[0], arguments[1])
        os.kill(os.getpid(), signal.SIGKILL)


sys.addaudithook(_watch)
