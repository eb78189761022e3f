"""Pythons other than the one that runs the tests."""

import site
import venv


def bare_python(folder):
    """A new environment that has this one's libraries, but not raybulk, which is installed as editable."""
    venv.create(folder, symlinks=True, clear=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    return folder / "bin/python"
