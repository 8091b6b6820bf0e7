"""Keeps a short request from waiting on a long one in the same process."""

import gc
import sys

# Long work makes an object or more for each answer, and a collection stops every thread.
_OBJECTS_A_COLLECTION = 50_000
# A short request gives up Python's lock hundreds of times, and each time waits this long for it.
_TURN_SECONDS = 1e-4


def favour_short_work() -> None:
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    sys.setswitchinterval(_TURN_SECONDS)
