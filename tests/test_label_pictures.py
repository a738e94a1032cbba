"""How labels find their pictures: paths, folders, splits and EXIF turns."""

import unicodedata

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import label_files as files
from aogruntime.errors import LabelError
from aogruntime.images import find_images, load_gray
from aogruntime.labels.reading import labels_in, read_labels
from label_files import BOX, FORMATS, YOLO_PLATE, coco, picture, voc, voc_box, write

PLATE = voc_box("plate", 20, 10, 120, 70)


def names(labels):
    return [image.path.name for image in labels.images]


@pytest.mark.parametrize(
    ("stored", "labels", "here"),
    [
        ("pics\\a.png", "labels.json", "pics/a.png"),
        ("C:\\Users\\x\\pics\\a.png", "labels.json", "pics/a.png"),
        ("\\\\nas\\pics\\a.png", "labels.json", "pics/a.png"),
        ("/home/x/pics/a.png", "labels.json", "pics/a.png"),
        ("PICS/A.png", "labels.json", "pics/a.PNG"),
        ("a.jpg", "labels.json", "a.png"),
        ("a.png", "out/labels.json", "images/a.png"),
        ("a.png", "annotations/instances_train2017.json", "train2017/a.png"),
        ("a.png", "labels/train/labels.json", "images/train/a.png"),
        ("https://example.org/x/a%20b.png?size=2", "labels.json", "a b.png"),
        ("/data/upload/3/0a1b2c3d-a_b.png", "labels.json", "photos/a b.png"),
        ("/data/local-files/?d=pics%5Ca.png", "labels.json", "pics/a.png"),
        ("café.png", "labels.json", unicodedata.normalize("NFD", "café.png")),
    ],
)
def test_a_picture_is_found_beside_its_labels(stored, labels, here, tmp_path, monkeypatch):
    wanted, file = picture(tmp_path / here), write(tmp_path, {labels: coco(name=stored)})
    if "/" in here and "photos" not in here:
        picture(tmp_path / "another" / wanted.name)
    assert read_labels(file).images[0].path.samefile(wanted)
    monkeypatch.chdir(file.parent)
    assert read_labels(file.name).images[0].path.samefile(wanted)


def test_a_picture_is_never_guessed(tmp_path):
    picture(tmp_path / "set/one/a.png"), picture(tmp_path / "set/two/a.png"), picture(tmp_path / "other/b.png")
    with pytest.raises(LabelError, match=r"may be .*one/a\.png or .*two/a\.png"):
        read_labels(write(tmp_path, {"set/labels.json": coco()}))
    labels = read_labels(write(tmp_path, {"set/labels.json": coco(name="b.png")}))
    assert (labels.images[0].path, labels.notes) == (tmp_path / "set/b.png", ("pictures not found: 1 (first: b.png)",))
    both = {"images": [{"id": camera, "file_name": f"{camera}/b.png"} for camera in ("left", "right")]}
    with pytest.raises(LabelError, match=r"both for left/b\.png .* and for right/b\.png"):
        read_labels(write(tmp_path, {"other/labels.json": both}))


def test_a_folder_of_files_for_single_pictures(tmp_path):
    for name in "abcd":
        picture(tmp_path / f"JPEGImages/{name}.jpg")
    stale = {"Annotations/a.xml": voc(PLATE, name="a.jpg"), "Annotations/b.XML": voc(PLATE, name="a.jpg")}
    write(tmp_path, stale | {"Annotations/c.xml": "<annotation>", "Annotations/._a.xml": "", "all.json": coco()})
    labels = read_labels(tmp_path)
    assert (names(labels), [image.id for image in labels.images]) == (["a.jpg", "b.jpg"], [1, 2])
    assert "skipped: 1 (first: Annotations/c.xml: not valid XML" in labels.notes[0] and "all.json" in labels.notes[1]
    assert names(read_labels(tmp_path / "Annotations")) == ["a.jpg", "b.jpg"]


def test_a_folder_with_several_sets_or_none(tmp_path):
    with pytest.raises(LabelError, match="holds no COCO"):
        read_labels(tmp_path)
    write(tmp_path, {"train.json": coco(), "test.json": coco()})
    with pytest.raises(LabelError, match=r"several sets of labels \(test.json, train.json\)"):
        read_labels(tmp_path)
    with pytest.raises(LabelError, match=r"train\.json: not valid JSON"):
        read_labels(write(tmp_path, {"train.json": "{"}).parent)


@pytest.mark.parametrize(
    ("layout", "settings"),
    [
        ("{split}/{kind}", "train: ../train/images\nval: /Users/x/set/valid/images\ntest: ../test/images"),
        ("{kind}/{split}", "path: ../datasets/set\ntrain: images/train\nval: [images/valid]"),
        ("{kind}/{split}", "train: train.txt\nValidation: valid.txt"),
        ("{kind}/{split}", "train: /\nval: .."),
        ("{kind}/{split}", "train: /x/y\nval: /x/z"),
    ],
)
def test_yolo_splits_are_kept_apart(layout, settings, tmp_path):
    file = write(tmp_path, {"data.yaml": f"names: [plate]\n{settings}", "README.txt": "3 classes"})
    for split in ("train", "valid"):
        pictures, rows = (layout.format(split=split, kind=kind) for kind in ("images", "labels"))
        picture(tmp_path / pictures / f"{split}.PNG"), picture(tmp_path / pictures / "wall.png")
        listed = f"data/{pictures}/{split}.PNG\n./{pictures}/wall.png"
        write(tmp_path, {f"{rows}/{split}.txt": YOLO_PLATE, f"{split}.txt": listed})
    for path in (file, tmp_path):
        assert names(training := read_labels(path)) == ["train.PNG", "wall.png"]
        assert "other splits than `train`, not read" in "".join(training.notes)
        assert names(read_labels(path, "test")) == ["valid.PNG", "wall.png"]
    for path in (pictures, rows, "valid.txt"):
        plate, wall = (image.annotations for image in read_labels(tmp_path / path).images)
        assert (plate[0].category, plate[0].box, wall) == ("plate", approx(BOX), ())


def test_voc_and_cvat_splits_are_kept_apart(tmp_path):
    lists = {"voc/ImageSets/Main/Train.txt": "a\r\n", "voc/ImageSets/Main/val.txt": "b\n"}
    write(tmp_path, lists | {f"voc/Annotations/{name}.xml": voc(PLATE, name=f"{name}.png") for name in "ab"})
    for folder in ("voc", "voc/Annotations"):
        assert [names(read_labels(tmp_path / folder, use)) for use in ("train", "test")] == [["a.png"], ["b.png"]]
    wanted = [picture(tmp_path / f"images/{subset}/a.png") for subset in ("Train", "Test")]
    images = "".join(f'<image name="a.png" subset="{each.parent.name}"/>' for each in wanted)
    file = write(tmp_path, {"cvat.xml": f"<annotations>{images}</annotations>"})
    assert [image.path for use in ("train", "test") for image in read_labels(file, use).images] == wanted


def test_yolo_files_beside_their_pictures(tmp_path):
    for name in "abc":
        picture(tmp_path / f"{name}.png")
    write(tmp_path, {"a.txt": YOLO_PLATE, "b.txt": "", "lost.txt": YOLO_PLATE, "classes.txt": "steel plate\r\n"})
    labels = read_labels(tmp_path)
    assert (names(labels), labels.category_ids) == (["a.png", "b.png"], {"steel plate": 0})
    assert "left out: 1 (first: c.png)" in labels.notes[0] and "skipped: 1 (first: lost.txt)" in labels.notes[1]


def test_labels_are_told_from_pictures(tmp_path):
    def holds_labels(path):
        return labels_in(path, find_images(tmp_path)) is not None

    assert not holds_labels(picture(tmp_path / "a.png")) and not holds_labels(tmp_path)
    assert holds_labels(write(tmp_path, FORMATS["voc"])) and holds_labels(tmp_path)
    picture(tmp_path / "unlabelled.png")
    assert not holds_labels(tmp_path)


def marked(path, orientation):
    """A picture that is stored with a white `BOX`. Gives that box as a viewer shows it."""
    pixels, exif = np.zeros(files.SIZE[::-1], np.uint8), Image.Exif()
    pixels[10:70, 20:120], exif[0x0112] = 255, orientation
    Image.fromarray(pixels).save(path, exif=exif)
    left, top, right, bottom = Image.fromarray(load_gray(path)).getbbox()
    return left, top, right - left, bottom - top


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_dlib_labels_pictures_as_they_are_stored(orientation, name, tmp_path):
    shown = marked(tmp_path / name, orientation)
    labels = read_labels(write(tmp_path, FORMATS["dlib"]))
    assert labels.images[0].annotations[0].box == shown and len(labels.notes) == (orientation > 1)


def test_the_stated_size_tells_how_a_turned_picture_was_labelled(tmp_path):
    shown, upside_down = marked(tmp_path / "a.png", 6), marked(tmp_path / "b.png", 3)
    as_shown = read_labels(write(tmp_path, {"labels.json": coco({"bbox": shown}, size=(100, 200))}))
    assert (as_shown.images[0].annotations[0].box, as_shown.notes) == (shown, ())
    with pytest.raises(LabelError, match="turned by its EXIF data"):
        read_labels(write(tmp_path, {"labels.json": coco({"bbox": shown})}))
    alone = read_labels(write(tmp_path, {"b.xml": voc(PLATE, name="b.png"), "a.xml": voc(PLATE)}))
    assert alone.images[0].annotations[0].box == BOX and "assumed" in alone.notes[0]
    both = read_labels(tmp_path).images  # The first shows that the tool ignores EXIF.
    assert [(each.size, each.annotations[0].box) for each in both] == [((100, 200), shown), ((200, 100), upside_down)]


def test_fractions_are_of_the_picture_as_shown(tmp_path):
    picture(tmp_path / "a.jpg", (100, 200), orientation=8)
    labels = read_labels(write(tmp_path, {"a.txt": YOLO_PLATE}))
    assert labels.images[0].annotations[0].box == approx(BOX) and "EXIF" in labels.notes[0]
