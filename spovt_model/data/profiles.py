"""How large the objects of a category really are, and how robots see them."""

from typing import NamedTuple


class Profile(NamedTuple):
    smallest: float = 0.08
    """Diagonal of the box, in metres."""
    largest: float = 3.0
    lowest: float = -5
    """The sensor's elevation as the object sees it, in degrees."""
    highest: float = 65
    vehicle: bool = False
    """Has a passenger car's proportions and windows, and is mostly seen by LiDAR on a road."""
    weight: float = 1
    """How often training draws the category."""


PROFILES = {
    "airplane": Profile(0.3, 80, -15, 50, weight=0.6),
    "car": Profile(3.9, 5.5, 0, 45, vehicle=True, weight=1.3),
    "chair": Profile(0.9, 1.7, weight=1.3),
    "lamp": Profile(0.35, 2.1, -45, 50, weight=0.8),
    "table": Profile(0.7, 2.7, weight=1.2),
}
