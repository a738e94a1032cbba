"""The values that steps pass to each other. Hypotheses are rows of arrays, never Python objects."""

import functools

import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Floats, Ints, Mask
from aogruntime.parameters import GAMMA, PARTS, Placement
from aogruntime.plan.terms import Edge
from aogruntime.poses import Poses

MISSING = -3.0
"""The most that a part's absence can cost: the log odds that it is merely hidden."""


@frozen(eq=False)
class Proposals:
    poses: Poses
    scores: Floats
    found_by: Ints
    """After a merge, bit k is set if process k proposed the row."""

    def __getitem__(self, rows: Ints | Mask) -> "Proposals":
        return Proposals(self.poses[rows], self.scores[rows], self.found_by[rows])

    @staticmethod
    def of(at: Poses, scores: Floats, found_by: int = 0) -> "Proposals":
        return Proposals(at, scores, np.full(len(at), found_by))

    @staticmethod
    def none() -> "Proposals":
        return Proposals.of(np.empty((0, 5)), np.empty(0))

    @staticmethod
    def join(tables: "list[Proposals]") -> "Proposals":
        if len(tables) == 1:
            return tables[0]
        return Proposals(
            poses.stack([table.poses for table in tables]),
            np.concatenate([np.empty(0), *(table.scores for table in tables)]),
            np.concatenate([np.empty(0, int), *(table.found_by for table in tables)]),
        )


@frozen(eq=False)
class Places:
    """Where a node is expected."""

    expected: Poses
    spread: Placement
    upward: bool = False
    """It is expected by one of its parts."""
    dropped: Mask | None = None
    """The rows in which the node is part of a case that is out of the running."""
    matched: Poses | None = None
    """If the node may not be searched for: its proposal at each place, or NaN."""


@frozen(eq=False)
class Binding:
    """The parts of each row, and what they are worth."""

    edges: tuple[Edge, ...]
    parts: "tuple[Parses, ...]"
    gains: Floats
    """(rows, slots): each part's subtree and its fit in the parent."""
    known: Mask
    seen: Mask
    pairs: tuple[tuple[int, int], ...]
    relations: Floats
    """(rows, pairs)"""
    min_parts: int | None
    """None if the node has no beta, and the parts are only reported."""
    hidden: Mask | None = None
    """(rows, slots): parts beyond the border. It is set if the parent's alpha is linear, and so has already paid for
    the region of any part that is hidden or cut off. Such a part then only adds nothing."""

    def terms(self, rows: slice | Ints, seen: Mask) -> tuple[Floats, Floats, Floats, Mask]:
        """Eq. 45 if the `seen` parts are bound: the parts' and the relations' terms, how many required parts could be
        checked, and whether enough are seen."""
        required = np.array([not edge.optional for edge in self.edges])
        gains, known = self.gains[rows], self.known[rows] & required
        if self.hidden is None:
            # A part that was seen but went to another object counts as hidden.
            absent = np.where(gains > 0, MISSING, np.maximum(gains, MISSING)) * known
        else:
            known |= self.hidden[rows] & required
            absent = np.zeros(gains.shape)
        enough = (seen & required).sum(axis=1) >= (self.min_parts or 0)
        both = np.array([seen[:, a] & seen[:, b] for a, b in self.pairs], bool).reshape(len(self.pairs), len(seen)).T
        parts, relations = np.where(seen, gains, absent).sum(axis=1), (self.relations[rows] * both).sum(axis=1)
        if self.hidden is None:
            parts = np.where(enough, parts, np.minimum(parts, 0))
        return parts, relations * enough, known.sum(axis=1), enough


@frozen(eq=False)
class Choice:
    """For each row, one of several aligned tables."""

    names: tuple[str, ...]
    tables: "tuple[Parses, ...]"
    taken: Ints


@frozen(eq=False)
class Parses:
    """One node of many candidate parse graphs."""

    node: str
    poses: Poses
    aspects: Floats
    fit: Floats
    """The penalty for lying off the place where the node was expected."""
    terms: Floats
    """(rows, 4) log ratios: alpha, parts, relations, gamma. What could not be checked is 0."""
    known: Floats
    """(rows, 4): how many checks went into each term."""
    prior: Floats
    """Log switching probabilities."""
    bound: Mask
    """Enough parts are seen for beta to speak for the row."""
    found_by: Ints
    clipped: Mask
    """Some of it is outside the picture, so not seeing it does not show that it is absent."""
    slack: Floats | None = None
    """The covariance of the pose, if nothing has located the node more closely than its parent does."""
    dropped: Mask | None = None
    """As in its `Places`."""
    binding: Binding | None = None
    cases: Choice | None = None
    contexts: Choice | None = None

    @functools.cached_property
    def own_score(self) -> Floats:
        """What the node passes up: its own subtree, without its context."""
        unbound = np.maximum(self.terms[:, PARTS], 0) * ~self.bound  # Too few parts can only speak against it.
        score: Floats = self.terms[:, :GAMMA].sum(axis=1) - unbound + self.prior
        return score

    @property
    def checked(self) -> Mask:
        checked: Mask = self.known[:, :GAMMA].sum(axis=1) > 0
        return checked

    def resolve(self, row: int) -> "Parses":
        """The And-node or terminal that this row's choices lead to."""
        table = self
        while table.cases:
            table = table.cases.tables[table.cases.taken[row]]
        return table
