"""Pictures and models, as people really save them and as they get damaged."""

import io
import zipfile

import numpy as np
import pytest
from PIL import Image

import aogdsl
import toys
from aogruntime.files import replacing
from aogruntime.images import find_images, load_gray

GRAY = toys.robot_scene(1).pixels()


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
        np.rint(GRAY * (4095 / 255)).astype(np.uint16),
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
    Image.fromarray(np.dstack([GRAY * 0, 255 - GRAY])).save(tmp_path / "strokes.png")
    (tmp_path / "._turned.png").write_bytes(b"a resource fork")
    assert [(load_gray(path) == GRAY).all() for path in find_images(tmp_path)] == [True] * 5


@pytest.mark.parametrize("bad", [np.zeros((3, 50, 60)), np.zeros((0, 5)), np.full((5, 5), np.nan), np.zeros(5), [[1]]])
def test_bad_arrays_are_refused(bad):
    with pytest.raises(aogdsl.AogError, match="image"):
        load_gray(bad)


@pytest.mark.parametrize("keep", [0, 10, 2000])
def test_a_truncated_picture_is_refused_by_name(keep, tmp_path):
    Image.fromarray(GRAY).save(path := tmp_path / "cut.jpg")
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(aogdsl.AogError, match=r"cut\.jpg"):
        load_gray(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_huge_picture_is_refused_before_it_is_decoded(tmp_path):
    (tmp_path / "huge.pgm").write_bytes(b"P5 12000 9000 255\n")
    with pytest.raises(aogdsl.AogError, match="12000 x 9000 pixels"):
        load_gray(tmp_path / "huge.pgm")


def test_saving_and_loading_change_nothing(robot, robot_file):
    loaded = aogdsl.load_model(robot_file)
    assert (loaded.plan, loaded.record) == (robot.plan, robot.record)
    assert loaded.parse(GRAY, threshold=0) == robot.parse(GRAY, threshold=0) != []


def pickled(_):
    np.save(content := io.BytesIO(), np.array([print], object))
    return content.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("model.json", lambda text: text.replace(b'"format_version": 1', b'"format_version": 2'), "format version 2"),
        ("model.json", lambda text: text.replace(b'"threshold"', b'"limit"'), "lacks 'threshold'"),
        ("model.json", lambda text: text.replace(b'"Head.mouth"', b'"Head.chin"'), "lacks 'Head.mouth'"),
        ("model.json", lambda text: text.replace(b'"out": "Head.peaks"', b'"out": "x"'), "lacks 'Head.peaks'"),
        ("arrays/0.npy", lambda content: content[:-12] + b"\x7f" * 12, "outside its window"),
        ("arrays/0.npy", pickled, "damaged"),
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
