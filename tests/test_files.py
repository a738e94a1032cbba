"""Pictures and models, as people really save them and as they get damaged."""

import zipfile

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

import aogdsl
import toys
from aogruntime.files import replacing
from aogruntime.images import find_images, load, load_gray

GRAY = toys.robot_scene(1).pixels().copy()
GRAY[0, :2] = 0, 255
TWELVE_BITS = np.rint(GRAY * (4095 / 255)).astype(np.uint16)


@pytest.mark.parametrize(
    "array",
    [
        np.dstack([GRAY] * 3),
        np.dstack([GRAY] * 3 + [GRAY * 0 + 255]),
        GRAY[..., None],
        np.asfortranarray(GRAY),
        GRAY / 255,
        GRAY.astype(np.float32),
        GRAY.astype(int),
        GRAY.astype(np.uint16) * 257,
        TWELVE_BITS,
        np.dstack([TWELVE_BITS] * 3 + [TWELVE_BITS | 0xFFFF]),
        np.dstack([GRAY.astype(float)] * 3 + [np.ones(GRAY.shape)]),
        GRAY.astype(">u2") * 257,
        (GRAY / 255).astype(np.float16),
        GRAY / 127.5 - 1,
        (GRAY.astype(np.int32) * 257 - 2**15).astype(np.int16),
        np.broadcast_to(GRAY[..., None], (*GRAY.shape, 3)),
        np.repeat(GRAY, 2, axis=1)[:, ::2],
    ],
)
def test_arrays_of_any_usual_kind(array):
    assert (load_gray(array) == GRAY).all()


def test_files_of_any_usual_kind(tmp_path):
    turned, exif = Image.fromarray(np.rot90(GRAY)), Image.Exif()
    exif[0x0112] = 6
    turned.save(tmp_path / "turned é.PNG", exif=exif)
    turned.save(tmp_path / "turned.tif", exif=exif)
    Image.fromarray(GRAY.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(GRAY).convert("P").save(tmp_path / "palette.gif")
    turned.save(tmp_path / "turned.webp", exif=exif, lossless=True)
    Image.fromarray(GRAY).save(tmp_path / "damaged exif.png", exif=b"Exif\0\0nonsense")
    Image.fromarray(GRAY).convert("CMYK").save(tmp_path / "print.tif")
    Image.fromarray(GRAY).convert("RGBA").save(tmp_path / "opaque.png")
    Image.fromarray(GRAY).save(tmp_path / "plain.bmp")
    Image.fromarray(GRAY).save(tmp_path / "a PNG named.jpg", "PNG")
    for suffix in ("png", "tif", "pgm"):
        cv2.imwrite(str(tmp_path / f"12 bits.{suffix}"), TWELVE_BITS)
    colour = np.dstack([TWELVE_BITS] * 3)
    for suffix in ("png", "tif", "ppm"):
        cv2.imwrite(str(tmp_path / f"12 bits of colour.{suffix}"), colour)
    cv2.imwrite(str(tmp_path / "12 bits with alpha.png"), np.dstack([colour, TWELVE_BITS | 0xFFFF]))
    on_its_side = [(0x0112, "H", 1, 6)]
    tifffile.imwrite(tmp_path / "turned deep colour.tif", np.rot90(colour), extratags=on_its_side)
    tifffile.imwrite(tmp_path / "turned deep.tif", np.rot90(TWELVE_BITS), extratags=on_its_side, byteorder=">")
    tifffile.imwrite(tmp_path / "white is zero.tif", 4095 - TWELVE_BITS, photometric="miniswhite")
    tifffile.imwrite(tmp_path / "floats.tif", (GRAY / 255).astype(np.float32))
    (tmp_path / "._turned.png").write_bytes(b"a resource fork")
    paths = find_images(tmp_path)
    assert len(paths) == 21
    assert [path.name for path in paths if not np.array_equal(load_gray(path), GRAY)] == []
    assert [path.name for path in paths if not np.array_equal(load_gray(load(path, "RGB")), GRAY)] == []


def test_deep_colour_keeps_its_channels_in_order(tmp_path):
    cv2.imwrite(str(tmp_path / "red.png"), np.full((2, 2, 3), (0, 0, 4095), np.uint16))
    assert load(tmp_path / "red.png", "RGB").getpixel((0, 0)) == (255, 0, 0)


def test_a_colour_photo_gives_the_gray_of_its_array(tmp_path):
    Image.fromarray(np.dstack([GRAY, 255 - GRAY, GRAY * 0])).save(path := tmp_path / "vivid.jpg")
    assert np.array_equal(load_gray(path), load_gray(np.asarray(Image.open(path))))


@pytest.mark.parametrize(("inks", "backdrop"), [((0, 0), 255), ((255, 255), 0), ((0, 255), 128), ((120, 90), 255)])
@pytest.mark.parametrize("mode", ["LA", "RGBA", "P"])
def test_strokes_show_on_a_transparent_background(inks, backdrop, mode, tmp_path):
    layers = np.zeros((40, 40, 2), np.uint8)
    layers[..., 0] = inks[0]  # What lies under the transparency does not count.
    layers[5:8, 5:35], layers[15:35, 5:35] = (inks[0], 255), (inks[1], 255)
    layers[18:32, 8:32, 0] = 255 - inks[1]  # Nor does a shape's filling.
    image = Image.fromarray(layers)
    (image.convert("RGBA").quantize() if mode == "P" else image.convert(mode)).save(tmp_path / "strokes.png")
    expected = np.where(layers[..., 1], layers[..., 0], backdrop)
    assert np.array_equal(load_gray(tmp_path / "strokes.png"), expected)


@pytest.mark.parametrize("name", ["face", "car", "junctions", "rectangle"])
def test_blank_and_tiny_pictures_hold_nothing(name):
    model = aogdsl.load_model(name)
    blank = [np.full((90, 120), gray, np.uint8) for gray in (0, 255)] + [np.zeros((60, 60, 4), np.uint8)]
    tiny = [GRAY[:height, :width] for height, width in ((1, 1), (1, 200), (200, 1), (2, 2), (5, 7))]
    assert [model.parse(image) for image in blank + tiny] == [[]] * 8


@pytest.mark.parametrize(
    "bad", [np.zeros((3, 50, 60)), np.zeros((0, 5)), np.zeros((5, 5, 0)), np.array([[0, np.nan]]), np.zeros(5), [[1]]]
)
def test_bad_arrays_are_refused(bad):
    with pytest.raises(aogdsl.AogError, match="image"):
        load_gray(bad)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("keep", [0, 0.002, 0.5, 0.9])
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.bmp", "a.pgm", "deep.png", "deep.tif"])
def test_a_truncated_picture_is_refused_by_name(keep, name, tmp_path):
    cv2.imwrite(str(path := tmp_path / name), np.dstack([TWELVE_BITS] * 3) if "deep" in name else GRAY)
    path.write_bytes(path.read_bytes()[: int(keep * path.stat().st_size)])
    with pytest.raises(aogdsl.AogError, match=name):
        load_gray(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("size", [b"12000 9000", b"60000 60000", b"1 70000000"])
def test_a_huge_picture_is_refused_before_it_is_decoded(size, tmp_path):
    (tmp_path / "huge.pgm").write_bytes(b"P5 %s 255\n" % size)
    with pytest.raises(aogdsl.AogError, match="from 1 to 80,000,000 pixels"):
        load_gray(tmp_path / "huge.pgm")


def test_deep_planes_are_refused_and_not_scrambled(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([TWELVE_BITS] * 3), photometric="rgb", planarconfig="separate")
    with pytest.raises(aogdsl.AogError, match="separate planes"):
        load_gray(tmp_path / "a.tif")


def test_postscript_is_not_run(tmp_path):
    Image.fromarray(GRAY).save(tmp_path / "a.jpg", "EPS")
    with pytest.raises(aogdsl.AogError, match="not an image in a known format"):
        load_gray(tmp_path / "a.jpg")


def test_saving_and_loading_change_nothing(robot, robot_file):
    loaded = aogdsl.load_model(robot_file)
    assert (loaded.plan, loaded.record) == (robot.plan, robot.record)
    assert loaded.parse(GRAY, threshold=0) == robot.parse(GRAY, threshold=0) != []


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("model.json", lambda text: text.replace(b'"format_version": 1', b'"format_version": 2'), "format version 2"),
        ("model.json", lambda text: text.replace(b'"threshold"', b'"limit"'), "lacks 'threshold'"),
        ("model.json", lambda text: text.replace(b'"Head.mouth"', b'"Head.chin"'), "lacks 'Head.mouth'"),
        ("model.json", lambda text: text.replace(b'"out": "Head.peaks"', b'"out": "x"'), "lacks 'Head.peaks'"),
        ("arrays/0.npy", lambda content: content[:-12] + b"\x7f" * 12, "outside its window"),
    ],
)
def test_a_damaged_model_is_refused_on_loading(member, change, message, robot_file, tmp_path):
    with zipfile.ZipFile(robot_file) as good, zipfile.ZipFile(tmp_path / "bad.aogm", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, change(good.read(name)) if name == member else good.read(name))
    with pytest.raises(aogdsl.AogError, match=f"bad.aogm: .*{message}"):
        aogdsl.load_model(tmp_path / "bad.aogm")


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    (tmp_path / "model").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "model") as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
