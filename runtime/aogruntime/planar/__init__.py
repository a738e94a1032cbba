"""Points, segments and polygons in the plane.

A point is the complex number x + iy. Shapes are (n, k) arrays of points: k is 1 for points, 2 for segments from start
to end, and more for polygons. What is undefined is NaN.
"""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complex128]
Shapes = NDArray[np.complex128]
