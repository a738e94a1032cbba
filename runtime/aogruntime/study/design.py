"""What a study measures. The sizes are the papers'. A patch's size is the side of a square with its area."""

from attrs import frozen

from aogruntime.errors import AogError

KINDS: dict[str, dict[str, int]] = {"boosted": {"trees": 80}, "active_basis": {}}
"""The papers' two kinds of alpha, with options that keep them quick to train."""
NEGATIVES_PER_POSITIVE = 10
"""Eq. 53 depends on this ratio, so every test set is weighted to it."""
_SMALLEST, _LARGEST = 4, 200
_MOST_SAMPLES = 5000


@frozen
class Design:
    kinds: tuple[str, ...] = tuple(KINDS)
    alpha_sizes: tuple[int, ...] = (8, 10, 12, 16, 20, 24)
    beta_sizes: tuple[int, ...] = (38, 50, 60, 80, 100)
    gamma_size: int = 32
    object_sizes: tuple[int, ...] = (10, 15, 24, 38, 60, 100)
    """At which the processes are compared, with nothing blocked."""
    figure_sizes: tuple[int, ...] = (10, 20, 30)
    """For geometric nodes."""
    mixing_shares: tuple[float, ...] = (0, 0.25, 0.5, 0.75)
    samples: int = 500
    """The most test examples in one measurement. The other sets grow with it."""
    overlap: float = 0.5

    def __attrs_post_init__(self) -> None:
        if not self.kinds or not set(self.kinds) <= set(KINDS):
            raise AogError(f"a study trains the kinds {' and '.join(KINDS)}, not {', '.join(self.kinds) or 'none'}")
        for sizes in (self.alpha_sizes, self.beta_sizes, (self.gamma_size,), self.object_sizes, self.figure_sizes):
            if not sizes or not all(_SMALLEST <= size <= _LARGEST for size in sizes):
                raise AogError(f"a study's sizes run from {_SMALLEST} to {_LARGEST} px, not {sizes}")
        if not 10 <= self.samples <= _MOST_SAMPLES:
            raise AogError(f"a study takes from 10 to {_MOST_SAMPLES} samples, not {self.samples}")
        if not 0 < self.overlap <= 1:
            raise AogError(f"the overlap is a share above 0 and up to 1, not {self.overlap}")
