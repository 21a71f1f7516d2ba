"""Put off an import that a library makes at its start but seldom uses."""

import sys
import threading
from importlib import import_module
from types import ModuleType
from typing import Any

_swapping = threading.Lock()


class _StandIn(ModuleType):
    """Satisfies `import`, and loads the real module when anything in it is first asked for."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in ("__path__", "__all__"):
            raise AttributeError(name)  # `inspect` asks every module for its `__file__`
        with _swapping:
            if sys.modules.get(self.__name__) is self:
                del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)


def postpone_scipy_stats() -> None:
    """scikit-learn imports it for functions that our trees never call, and it is a quarter of start-up.

    `importlib.util.LazyLoader` does not serve, since a plain `import` of a lazy module loads it.
    """
    sys.modules.setdefault("scipy.stats", _StandIn("scipy.stats"))
