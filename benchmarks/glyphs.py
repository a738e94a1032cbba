"""Grammars of any size, with labelled pictures for them. A sign is one of many cases, each a tile of four glyphs."""

import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

_SPOTS = [(x, y) for y in (-0.25, 0.25) for x in (-0.25, 0.25)]
_PICTURE = 400, 300


def grammar(nodes: int) -> str:
    """It has about so many nodes: five for each case, and the choice among them."""
    cases = range(max(nodes // 5, 1))
    choices = "".join(f"  case c{k}: Sign{k}\n" for k in cases)
    lines = [f'find Sign\nor Sign {{\n  label "sign"\n{choices}}}' if len(cases) > 1 else "find Sign0"]
    for k in cases:
        parts = "".join(f"  part p{n}: Glyph{k}_{n}(at = {spot}, size = 0.5)\n" for n, spot in enumerate(_SPOTS))
        lines.append(f'and Sign{k} {{\n  label "sign"(kind = {k})\n  alpha template(size = 48px)\n  beta\n{parts}}}')
        lines += [f"terminal Glyph{k}_{n} {{ alpha template(size = 24px)  gamma }}" for n in range(len(_SPOTS))]
    return "\n".join(lines) + "\n"


def write_pictures(folder: Path, nodes: int, signs: int, seed: int) -> Path:
    """Up to four signs in each picture, among stray glyphs. A fifth of them lack one glyph. Gives the labels."""
    folder.mkdir(parents=True, exist_ok=True)
    cases, random = max(nodes // 5, 1), np.random.default_rng(seed)
    images, annotations, each = [], [], min(max(signs // 10, 1), 4)
    for number in range(-(-signs // each)):
        picture = Image.fromarray(random.integers(70, 190, (9, 12), np.uint8)).resize(
            _PICTURE, Image.Resampling.BICUBIC
        )
        for _ in range(25):
            side = int(random.integers(20, 56))
            picture.paste(
                _glyph(int(random.integers(10**6, 10**9))).resize((side, side)), random.integers(0, 380, 2).tolist()
            )
        for place in random.permutation(4)[: min(each, signs - len(annotations))].tolist():
            kind, side = len(annotations) % cases, 2 * int(random.integers(27, 56))
            x, y = (
                place % 2 * 200 + int(random.integers(200 - side)),
                place // 2 * 150 + int(random.integers(150 - side)),
            )
            hidden = random.integers(20)
            for n in (n for n in range(len(_SPOTS)) if n != hidden):
                picture.paste(
                    _glyph(4 * kind + n).resize((side // 2,) * 2), (x + n % 2 * side // 2, y + n // 2 * side // 2)
                )
            facts = {"id": len(annotations), "image_id": number, "category_id": 1, "attributes": {"kind": kind}}
            annotations.append(facts | {"bbox": [x, y, side, side]})
        noisy = np.asarray(picture.filter(ImageFilter.GaussianBlur(0.7))) + random.normal(0, 8, _PICTURE[::-1])
        Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.jpg", quality=90)
        images.append({"id": number, "file_name": f"{number}.jpg", "width": _PICTURE[0], "height": _PICTURE[1]})
    labels = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "sign"}]}
    (folder / "labels.json").write_text(json.dumps(labels))
    return folder / "labels.json"


def _glyph(number: int) -> Image.Image:
    cells = np.random.default_rng(number).permutation([30, 130, 230] * 3).reshape(3, 3)
    return Image.fromarray(np.kron(cells, np.ones((8, 8))).astype(np.uint8))
