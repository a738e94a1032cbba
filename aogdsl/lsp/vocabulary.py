"""What the language's own words mean, in a line each."""

from aogdsl.ir import signatures
from aogdsl.ir.signatures import Signature
from aogruntime.plan.measures import FUNCTIONS, SEGMENT_ATTRIBUTES

KEYWORDS = {
    "grammar": "`grammar NAME`: the grammar's name. Default: the file's.",
    "find": "`find A, B`: the nodes that are reported as objects.",
    "use": "`use NAME`: another grammar, from this folder or built in. Its nodes are `NAME.Node`.",
    "as": '`use "path" as NAME`: the name by which a used grammar goes.',
    "and": "`and N { }`: a composition of parts.",
    "or": "`or N { }`: a choice among cases.",
    "terminal": "`terminal N { }`: a leaf.",
    "part": "`part slot: [optional] [mirror] Node(...)`: a part of an And-node. Nodes are shared, and trained once.",
    "case": "`case name: [mirror] Node(p = 0.3)`: a case of an Or-node.",
    "optional": "The part costs nothing when absent, and does not count towards `min_parts`.",
    "mirror": "The node's mirror image.",
    "label": '`label "name"`: the annotations that are this node\'s examples.',
    "axis": '`axis "from", "to"`: two keypoints that give a label its direction. At angle 0 they point right.',
    "rotation": "`rotation A..B` or `rotation any`: the angles that are searched, clockwise. Default: upright.",
    "alpha": "`alpha [KIND(...)]`: detect the node directly.",
    "beta": "`beta[(min_parts = N)]`: bind the node from its parts.",
    "gamma": "`gamma[(from = Parent)]`: predict the node from a parent.",
    "relate": "`relate a, b` ties two siblings. `relate MEASURE [~ normal(m, s)]` scores a measure.",
    "let": "`let name = MEASURE`: a named value, which parents can read and the output reports.",
    "require": "`require A < B` or `require A in LOW..HIGH`: a hard limit.",
    "outline": "`outline p, q, r, ...`: the node's polygon.",
    "in": "`require A in LOW..HIGH`: both ends are allowed.",
    "else": "`a else b`: `b` where `a` needs a part that is absent.",
}
KINDS = {
    "template": "A regularised linear filter. Best with tens of examples.",
    "boosted": "Boosted trees with early rejection. Best with hundreds of examples or more.",
    "network": "A few boosted trees propose, and a small network looks again. Best with thousands of examples.",
    "active_basis": "The papers' generative template of Gabor elements. It is slow.",
    "external": "Hypotheses that you supply, say from a neural detector.",
    "segments": "Edges and thin bars.",
    "flat": "Squares of even gray.",
    "patch": "Boosted trees on the shape and texture of a geometric node.",
}
OPTIONS = {
    "keypoints": "The keypoints of the parent's label on which the part is centred.",
    "at": "The part's centre `(x, y)`, in parent widths from the parent's centre, y down.",
    "size": "`w` or `(w, h)`: of a part in parent widths, and of a detector's window in its own `px`.",
    "rotation": "The part's angle relative to its parent: an angle, a range or `any`.",
    "p": "The case's probability. Default: how often it occurs.",
    "min_parts": "How many of the required parts are enough. Default: half, and at least two.",
    "keep": "How many bindings survive for each hypothesis of the part that is joined first.",
    "patches": "How many patches a network learns from. Default: 200 for each example.",
    "from": "The parents that predict the node. Default: all.",
    "part": "The slots round which the box is drawn.",
    "scale": "The box's width over that of its parts.",
    "shift": "`(x, y)`, in widths of the unscaled box.",
    "trees": "The number of trees. Default: by the number of examples.",
    "elements": "The number of Gabor elements. Default: about as many as fit.",
    "orientations": "The number of the filters' orientations. Default: 16.",
    "min_length": "The shortest segment, in `px`.",
    "max_gap": "The longest break across which pieces are joined, in `px`.",
    "name": "The name under which the hypotheses are supplied.",
    "category": "The category of the supplied hypotheses that are this node.",
}
OTHERS = {
    "around": "`around(part = slot, scale = 2.5, shift = (0, 0.15))`: a box round one part, or several.",
    "any": "Every angle.",
    "normal": "`normal(mean, deviation)`: a stated distribution, which needs no labels.",
}


def options_of(keyword: str, second_word: str) -> Signature:
    if keyword == "alpha":
        return signatures.ALPHA_KINDS.get(second_word, {})
    if keyword == "label":
        return signatures.AROUND if second_word == "around" else {}
    by_keyword = {"part": signatures.PART, "case": signatures.CASE, "beta": signatures.BETA, "gamma": signatures.GAMMA}
    return by_keyword.get(keyword, {})


def of_function(name: str) -> str | None:
    if not (function := (FUNCTIONS | SEGMENT_ATTRIBUTES).get(name)):
        return None
    *arguments, _, result = (word.replace("|", " or ") for word in function.signatures[0].split())
    if len(function.signatures) > 1:
        arguments, result = ["x"] * len(arguments), "x"
    form = f"{name}({', '.join(arguments)})" if name in FUNCTIONS else f"segment.{name}"
    return f"`{form} -> {result}`: {function.meaning}"
