"""The demo's picture. The portrait is in the public domain, and comes with scikit-image."""

from PIL import Image
from skimage import data


def demo_picture() -> Image.Image:
    """The portrait three times, so that each process has something to find: plain, covered, and tiny."""
    portrait = Image.fromarray(data.astronaut())
    bust = portrait.crop((90, 0, 370, 300))
    picture = Image.new("RGB", (760, 300), (225, 225, 225))
    picture.paste(bust, (0, 0))
    bust.paste((70, 90, 130), (70, 128, 200, 200))
    picture.paste(bust, (290, 0))
    picture.paste(portrait.resize((96, 96), Image.Resampling.LANCZOS), (618, 102))
    return picture
