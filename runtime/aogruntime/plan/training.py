"""The steps of training. Each adds examples or parameters, keyed by node and edge. Angles are in degrees."""

from attrs import frozen

from aogruntime.plan.terms import Branch, Edge, Scalar, Step

DEFAULT_PART_WIDTH = 0.35


@frozen
class FromLabel:
    """The annotations of one category that have these attributes."""

    label: str
    attributes: dict[str, Scalar]
    axis: tuple[str, str] | None
    """Keypoints that give the direction."""
    tilt_keypoints: tuple[str, ...]
    """Keypoints whose fit to their mean shape gives the tilt, if there is no axis."""
    twin_keypoints: tuple[tuple[str, str], ...] = ()
    """Pairs that mirror each other. They lie level at angle 0."""
    optional: bool = False
    """Its parents can place the node, so the data may lack the label."""


@frozen
class FromExternal:
    """Another detector's boxes, unless labels have given the node examples."""

    name: str
    category: str | int | None


@frozen
class FromParent:
    """One place in each example of the parent: at its keypoints, else at a labelled example, else latent.

    A latent part starts at `at`, or else in the most informative region that its siblings leave.
    """

    edge: Edge
    keypoints: tuple[str, ...]
    labelled: bool
    at: tuple[float, float] | None
    width: float | None
    aspect: float
    angle: float
    turns: bool = False
    """Its angle is its own, not its parent's."""
    rivals: tuple[tuple[float, float], ...] = ()
    """The `at` of all the slots with the same node. A labelled part goes only to the nearest."""
    stretches: bool = False
    """Its size follows the spread of its keypoints, since its detector can tell that size."""


@frozen
class AroundParts:
    """The box round some parts' examples, scaled, and shifted by a fraction of its width."""

    edges: tuple[Edge, ...]
    scale: float
    shift: tuple[float, float]


@frozen
class FromCases:
    """An Or-node's examples are those of its cases."""

    branches: tuple[Branch, ...]


@frozen
class FromChoice:
    """A case without a label of its own takes the examples that `Cluster` gave it, or else those that no case has."""

    parent: str
    branch: Branch
    own_shape: bool = False
    """Other cases have other nodes."""


ExampleSource = FromLabel | FromExternal | FromParent | AroundParts | FromCases | FromChoice


@frozen(kw_only=True)
class Isolate(Step):
    """Collect a node's examples (sec. 4.1)."""

    node: str
    source: ExampleSource


@frozen(kw_only=True)
class Turn(Step):
    """Find the angle of each example whose label does not give it."""

    node: str
    rotation: tuple[float, float]
    mirrored: bool
    """Some examples are mirror images of the others."""


@frozen(kw_only=True)
class Cluster(Step):
    """Share an Or-node's examples among the cases that their labels do not tell apart."""

    node: str
    branches: tuple[Branch, ...]
    regions: dict[str, tuple[tuple[float, float, float], ...]]
    """For each case's node, the stated centre and width of its parts. They tell it from its mirror image."""


@frozen(kw_only=True)
class Settle(Step):
    """Move a part's latent examples to where they look most alike."""

    node: str
    edges: tuple[Edge, ...]
    size: tuple[int, ...] | None
    tolerance: float


@frozen(kw_only=True)
class Locate(Step):
    """Find a part in the parents whose labels lack it, so that sets with only boxes also teach its detector."""

    node: str
    edges: tuple[Edge, ...]
    size: tuple[int, ...] | None
    tolerance: float
    by_network: bool = False


@frozen(kw_only=True)
class FitAlpha(Step):
    """Train a detector on the node's isolated examples (sec. 4.3)."""

    node: str
    kind: str | None
    """None leaves the choice to the data."""
    size: tuple[int, ...] | None
    options: dict[str, int]
    tolerance: float
    """How far an object may be tilted from the nearest angle that is scanned."""
    is_part: bool
    """Parts vote, so their scans may let more false alarms through."""


@frozen
class Placed:
    edge: Edge
    rotation: tuple[float, float] | None
    """The stated range of the part's angle in its parent."""


@frozen(kw_only=True)
class FitRelations(Step):
    """Fit the Gaussians of each part in its parent (eq. 49-50) and between siblings (eq. 37-39)."""

    node: str
    parts: tuple[Placed, ...]
    pairs: tuple[tuple[str, str], ...]
    tolerance: float


@frozen(kw_only=True)
class FitSwitch(Step):
    """Count how often each case occurs (eq. 4). Stated probabilities are kept."""

    node: str
    stated: dict[str, float | None]


@frozen(kw_only=True)
class Calibrate(Step):
    """Fit the weights that turn the processes' evidence into probabilities, on held-back images."""

    nodes: tuple[str, ...]


@frozen
class Taught:
    """A geometric node, and the annotations that are its examples if the data has them."""

    node: str
    label: str | None
    attributes: dict[str, Scalar]


@frozen(kw_only=True)
class FitBindings(Step):
    """Fit the confidence of segments and the relations of all that is built on them, children first.

    What survives a join depends on the scores, so parsing and fitting take turns.
    """

    nodes: tuple[Taught, ...]
    rounds: int
    stated: dict[str, dict[str, float]]
    """The probabilities that the Or-nodes state."""


@frozen(kw_only=True)
class FitPatch(Step):
    """Train a geometric node's alpha, against what beta and its own sweep get wrong."""

    node: str
    size: int
    trees: int | None


@frozen(kw_only=True)
class Weigh(Step):
    """`Calibrate` for geometric nodes."""

    nodes: tuple[str, ...]


RigidTraining = Isolate | Turn | Cluster | Settle | Locate | FitAlpha | FitRelations | FitSwitch | Calibrate
TrainingStep = RigidTraining | FitBindings | FitPatch | Weigh
