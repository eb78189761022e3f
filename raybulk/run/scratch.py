"""Where a node keeps a run's unfinished files."""

import os
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path

from raybulk.run.documents import storage_errors
from raybulk.storage import is_local


def scratch_folder(scratch: str | None, destination: str, run_id: str) -> Path:
    """On the calling node. Inside a local destination by default, where a rename replaces the copy."""
    root = scratch or (destination if is_local(destination) else None)
    root = root or os.environ.get("RAYBULK_SCRATCH") or tempfile.gettempdir()
    # Named apart from a build's staging folder, which may have the same parent.
    return Path(root, f"_raybulk-{run_id}-scratch")


def scratch_errors(folder: Path, verb: str = "write to") -> AbstractContextManager[None]:
    """`folder` is one that `scratch_folder` gave."""
    return storage_errors(f"{verb} the scratch folder {folder.parent} (the setting scratch moves it)")
