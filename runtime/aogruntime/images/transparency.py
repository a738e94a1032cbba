"""Transparent pixels hold any colour, so a picture that has them is laid on a backdrop."""

import numpy as np
from PIL import Image, ImageChops

_DARK, _LIGHT = 48, 208  # Ink past these would hardly show on black, or on white.
_NEGLIGIBLE = 0.1


def flatten(image: Image.Image, mode: str) -> Image.Image:
    """The image in `mode`, without transparency. The one given is never changed."""
    if image.mode == "LAB":
        image = image.convert("RGB")
    if not image.has_transparency_data:
        return image if image.mode == mode else image.convert(mode)
    inked = image.convert("LA" if image.mode in ("LA", "La") else "RGBA")
    alpha = inked.getchannel("A")
    if alpha.getextrema() != (255, 255):
        inked.paste(_backdrop(inked, alpha), mask=ImageChops.invert(alpha))
    return inked.convert(mode)


def _backdrop(inked: Image.Image, alpha: Image.Image) -> str:
    """White, unless the ink that borders on it is light; then black, or gray if there is dark ink too."""
    solid = np.asarray(alpha)
    solid = solid > solid.max() // 2
    rim = np.zeros_like(solid)
    for mine, neighbours in ((np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:])):
        rim[mine] |= ~solid[neighbours]
        rim[:, mine] |= ~solid[:, neighbours]
    rim &= solid
    counts = inked.convert("L").histogram(Image.fromarray(rim.view(np.uint8)))
    few = _NEGLIGIBLE * sum(counts)
    return "white" if sum(counts[_LIGHT:]) <= few else "black" if sum(counts[:_DARK]) <= few else "gray"
