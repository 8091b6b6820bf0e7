"""Names for the array types used throughout."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# They tell the reader the kind of value. numpy's stubs lose track of it in arithmetic.
Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[np.bool_]
