"""What `evaluate` and `robustness` have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from spovt_model import Completer
    from spovt_model.data.bank import ShapeBank


@dataclass(frozen=True)
class ScoringOptions:
    data: Path | None = None
    """The data set's folder. Without it, generated shapes are used."""
    model: Path | None = None
    """A model file. Unset: the shipped model."""
    categories: tuple[str, ...] = ()
    """Unset: all of the model's."""
    split: Literal["val", "test"] = "test"
    limit: int = 200
    """At most this many objects of each category."""
    device: str = "auto"

    def completer(self) -> "Completer":
        from spovt_model import Completer
        from spovt_model.model_file import SHIPPED

        return Completer.load(self.model or SHIPPED, self.device)

    def banks(self, completer: "Completer", clutter: int = 1) -> Iterator[tuple[str, "ShapeBank"]]:
        """Each category with its dense shapes, and `clutter` shapes of each kind of that."""
        import torch

        from spovt_model.data.bank import ShapeBank
        from spovt_model.data.sources import read_shapes

        if unknown := set(self.categories) - set(completer.categories):
            raise ValueError(f"the model has {list(completer.categories)}, not {sorted(unknown)}")
        if self.limit < 1:
            raise ValueError(f"--limit must be at least 1, not {self.limit}")
        for category in self.categories or completer.categories:
            torch.manual_seed(0)
            shapes = read_shapes(self.data, [category], self.split, self.limit)
            yield category, ShapeBank(shapes, 32768, completer.device, clutter, seed=1)
