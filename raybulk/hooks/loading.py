"""Finds a hook by its name, and sees that workers get it."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

from raybulk.errors import UsageError

Function = Callable[..., Any]
# Stands in a stored job for a function that no other process can import.
UNNAMED = "unnamed:function"


def hook_name(hook: str | Function) -> str:
    if isinstance(hook, str):
        return hook
    module, name = getattr(hook, "__module__", None), getattr(hook, "__qualname__", "")
    is_global = module != "__main__" and getattr(sys.modules.get(module or ""), name, None) is hook
    return f"{module}:{name}" if is_global else UNNAMED


def find_hook(hook: str | Function, folders: list[str]) -> Function:
    """A module is looked for in `folders` after Python's own path."""
    if not isinstance(hook, str):
        return hook
    if hook == UNNAMED:
        raise UsageError("the run's hook has no importable name; repeat the call with the same run_dir")
    module_name, _, path = hook.partition(":")
    try:
        with _also_importing_from(folders):
            function = reduce(getattr, path.split("."), importlib.import_module(module_name))
    except Exception as error:
        raise UsageError(f"cannot import the hook {hook}: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise UsageError(f"the hook {hook} is not a function")
    return function


def pack_hook(function: Function) -> bytes:
    """Modules of the user's own go along whole, so that a worker need not have their files."""
    from ray import cloudpickle

    registered = cloudpickle.cloudpickle.list_registry_pickle_by_value()
    own = [module for module in _own_modules(function) if module.__name__ not in registered]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(function))
    except Exception as error:
        if own:  # a worker may still be able to import what cannot be pickled
            _unregister(own)
            return bytes(cloudpickle.dumps(function))
        raise UsageError(f"the hook cannot be sent to workers: {error}") from error
    finally:
        _unregister(own)


def _unregister(modules: list[Any]) -> None:
    from ray import cloudpickle

    while modules:
        cloudpickle.unregister_pickle_by_value(modules.pop())


def _own_modules(function: Function) -> list[Any]:
    """The hook's module and the modules beside it, unless it is an installed one."""
    file = getattr(sys.modules.get(getattr(function, "__module__", "")), "__file__", None)
    if not file or function.__module__ == "__main__" or Path(file).is_relative_to(sys.base_prefix):
        return []
    folder = Path(file).parent
    if {"site-packages", "dist-packages"} & set(folder.parts) or function.__module__.startswith("raybulk."):
        return []
    beside = (module for name, module in list(sys.modules.items()) if name != "__main__")
    return [
        module
        for module in beside
        if Path(getattr(module, "__dict__", {}).get("__file__") or "/").parent == folder
    ]


@contextmanager
def _also_importing_from(folders: list[str]) -> Iterator[None]:
    added = [folder for folder in dict.fromkeys(folders) if folder not in sys.path]
    sys.path += added
    importlib.invalidate_caches()
    try:
        yield
    finally:
        for folder in added:
            sys.path.remove(folder)
