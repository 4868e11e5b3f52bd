"""Linux's Landlock, by which a process gives up its access to all files but those in one folder.

It needs no privileges, and has been in Linux since 5.13. The C library has no functions for it, so
these are its three system calls, with the numbers and structures of `linux/landlock.h`. Yosys's
process runs this file by itself, so it imports nothing of circuitnet.
"""

import ctypes
import os
import struct
import sys

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_EVERY_ACCESS = (1 << 13) - 1  # all that version 1 knows: to run, write, read, remove and make
_SET_NO_NEW_PRIVILEGES = 38


def is_available() -> bool:
    return sys.platform == "linux" and _call(_CREATE_RULESET, 0, 0, _ASK_VERSION) > 0


def keep_inside(folder: str) -> None:
    """From now on, this thread and all that it starts can open nothing outside `folder`."""
    ruleset = _call(_CREATE_RULESET, struct.pack("=Q", _EVERY_ACCESS), 8, 0)
    rule = struct.pack("=Qi", _EVERY_ACCESS, os.open(folder, os.O_RDONLY))
    if (
        _call(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        or ctypes.CDLL(None).prctl(*map(ctypes.c_long, (_SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)))
        or _call(_RESTRICT_SELF, ruleset, 0)
    ):
        raise OSError("Landlock refused to confine this process")


def _call(*arguments: int | bytes) -> int:
    words = (each if isinstance(each, bytes) else ctypes.c_long(each) for each in arguments)
    return int(ctypes.CDLL(None).syscall(*words))
