"""The colours of parts in pictures, files and RViz."""

import numpy as np

# Okabe and Ito's colours, which stay apart under colour blindness. Index with `part % 8`.
PART_COLORS = np.array(
    [
        (0, 114, 178),
        (230, 159, 0),
        (213, 94, 0),
        (86, 180, 233),
        (0, 158, 115),
        (204, 121, 167),
        (240, 228, 66),
        (153, 153, 153),
    ],
    np.uint8,
)
