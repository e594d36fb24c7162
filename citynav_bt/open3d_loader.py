"""Imports Open3D, which takes seconds and needs libraries that some systems lack."""

import ctypes
import sys
from functools import cache
from types import ModuleType

from citynav_bt.errors import OutageError


@cache
def open3d() -> ModuleType:
    """Return the `open3d` module."""
    if sys.platform == "linux":
        import libusb_package

        # Open3D links libusb for depth cameras; the wheel's copy spares a system package.
        ctypes.CDLL(str(libusb_package.get_library_path()), ctypes.RTLD_GLOBAL)
    try:
        import open3d as module
    except (ImportError, OSError) as error:
        raise OutageError(
            f"Open3D cannot be imported: {error}. "
            "On Debian or Ubuntu: apt-get install libgl1 libegl1 libx11-6 libgomp1"
        ) from error
    loaded: ModuleType = module
    return loaded
