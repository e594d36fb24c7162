"""All that the commands do, for Python. `docs/api.md` describes it.

The names load at the first use of one, so that a command imports only its own module.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from citynav_bt.api.names import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name.isidentifier() and find_spec(f"{__name__}.{name}"):
            return import_module(f"{__name__}.{name}")
        names = import_module(f"{__name__}.names")
        if name != "__all__" and name not in names.__all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(names, name)

    def __dir__() -> list[str]:
        return list(import_module(f"{__name__}.names").__all__)
