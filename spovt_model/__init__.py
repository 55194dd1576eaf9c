"""Semantic point cloud completion with SPoVT. This package imports nothing of ROS."""

from typing import TYPE_CHECKING, Any

from spovt_model.objects import Completion, Partial

if TYPE_CHECKING:
    from spovt_model.completer import Completer

__all__ = ["Completer", "Completion", "Partial"]


def __getattr__(name: str) -> Any:
    """Import PyTorch only once it is needed: that takes a second, and `spovt --help` must not."""
    if name == "Completer":
        from spovt_model.completer import Completer

        return Completer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
