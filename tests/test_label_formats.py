"""What is read from each format of labels."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import label_files as files
from aogruntime import poses
from aogruntime.errors import LabelError
from aogruntime.labels.reading import read_labels
from label_files import BOX, FORMATS, TIP, coco, cvat, labelme, picture, region, shape, studio, voc, voc_box, write


@pytest.fixture
def read(tmp_path):
    """Gives the one picture's annotations, and the notes."""
    picture(tmp_path / "a.png")

    def run(content, name="labels.data"):
        labels = read_labels(write(tmp_path, content if name is None else {name: content}))
        (image,) = labels.images
        return image.annotations, "\n".join(labels.notes)

    return run


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_every_format_gives_the_same_labels(format, encoding, tmp_path):
    picture(tmp_path / "a.png")
    file = write(tmp_path, FORMATS[format], encoding)
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    for path in (file, tmp_path):
        labels = read_labels(path)
        ((plate,),) = (image.annotations for image in labels.images)
        assert (labels.images[0].path, labels.notes) == (tmp_path / "a.png", ())
        assert (plate.category, plate.box, plate.crowd, plate.occluded) == ("plate", approx(BOX), False, False)
        assert plate.keypoints == ({} if format == "voc" else {"tip": approx(TIP)})
        assert labels.keypoint_names["plate"][:1] == tuple(plate.keypoints) and "plate" in labels.category_ids
        assert plate.place.startswith(f"{file.name}: ")


@pytest.mark.parametrize("format", ["coco", "voc"])
def test_utf_16(format, tmp_path):
    assert read_labels(write(tmp_path, FORMATS[format], "utf-16")).images[0].annotations[0].box == BOX


@pytest.mark.parametrize(
    ("odd", "note"),
    [
        ({"bbox": [1, 2, math.nan, 4]}, "annotations[0], bbox [1, 2, nan, 4]: a number is not finite"),
        ({"bbox": [1, 2, 3]}, "4 numbers are needed, not 3"),
        ({"bbox": "1234"}, "not text"),
        ({}, "annotations[0]: it has no 'bbox'"),
        ({"bbox": BOX, "image_id": 8}, "no image has the id 8"),
        ({"bbox": BOX, "category_id": 9}, "no category has the id 9"),
        ({"bbox": [5, 5, 0, 9]}, "without area, skipped: 1 (first: labels.data: annotations[0], bbox [5, 5, 0, 9])"),
        ({"bbox": [201, 5, 9, 9]}, "outside their picture, skipped: 1"),
        ({"bbox": [0, 0, 9e6, 9]}, "far larger than their picture"),
    ],
)
def test_an_odd_box_is_skipped_and_named_as_written(odd, note, read):
    (plate,), notes = read(coco(odd, {"bbox": BOX}))
    assert plate.box == BOX and note in notes


@pytest.mark.parametrize(
    ("odd", "note"),
    [
        ({"bbox": [120, 70, -100, -60]}, "negative size, reshaped: 1"),
        ({"segmentation": [[20, 10, 120, 10, 120, 70]]}, "boxed round their points"),
        ({"bbox": [0, 0, 0, 0], "keypoints": [20, 70, 2, 120, 10, 2]}, "boxed round their points"),
        ({"bbox": BOX, "keypoints": [1, 2, 2]}, "keypoints that cannot be read"),
        ({"bbox": BOX, "segmentation": [[1, 2, 3]]}, "polygons that cannot be read"),
    ],
)
def test_an_odd_box_is_mended_where_it_can_be(odd, note, read):
    (plate,), notes = read(coco(odd))
    assert plate.box == BOX and note in notes


def test_a_box_may_leave_the_picture_and_a_segment_be_level(read):
    level = {"bbox": [5, 5, 9, 0], "keypoints": [5, 5, 2, 14, 5, 2], "image_id": "7"}
    found, notes = read(coco({"bbox": [-9, -9, 30, 30]}, level))
    assert ([each.box for each in found], notes) == ([(-9, -9, 30, 30), (5, 5, 9, 0)], "")


@pytest.mark.parametrize(
    ("content", "place"),
    [
        (
            {"a.xml": voc(voc_box("x", 1, 2, "3,5", 4), voc_box("plate", 20, 10, 120, 70))},
            "a.xml: line 2, <object> xmin=1 ymin=2 xmax=3,5 ymax=4",
        ),
        ({"a.json": labelme(shape("x", "circle", (1, 2)), files.LABELME_PLATE)}, "a.json: shapes[0], points [[1, 2]]"),
        ({"a.xml": cvat(files.CVAT_PLATE, '<box label="x" xtl="1"/>')}, 'a.xml: line 4, <box label="x" xtl="1">'),
        ({"a.txt": f"{files.YOLO_PLATE}\n\n0 70 40 100 60"}, "a.txt: line 3, 0 70 40 100 60: coordinates must be"),
        ({"a.txt": f"5 .5 .5 .1 .1\n{files.YOLO_PLATE}", "classes.txt": "plate"}, "no class has the number 5"),
        ({"a.json": studio(files.STUDIO_PLATE, region("b", "brushlabels", "x"))}, "[0].annotations[0].result[1]"),
    ],
)
def test_each_format_names_what_it_skips(content, place, read):
    (plate,), notes = read(content, None)
    assert plate.box == approx(BOX) and "skipped: 1" in notes and place in notes


@pytest.mark.parametrize(
    "content",
    [
        coco({"bbox": BOX, "iscrowd": 1}),
        coco({"bbox": BOX, "ignore": True}),
        voc(voc_box("plate", 20, 10, 120, 70, "<difficult>1</difficult>")),
        labelme(shape("__ignore__", "rectangle", (20, 10), (120, 70))),
        labelme(files.LABELME_PLATE | {"flags": {"difficult": True}}),
        cvat(files.CVAT_PLATE.replace("/>", '><attribute name="ignore">true</attribute></box>')),
        files.dlib("<box left='20' top='10' width='100' height='60' ignore='1'/>"),
    ],
)
def test_regions_to_ignore(content, read):
    (plate,), _ = read(content)
    assert plate.crowd and plate.box == BOX


def test_attributes_match_however_they_are_spelt(read):
    more = "<pose>Left</pose><occluded>False</occluded><attributes><attribute><name>new</name><value>True</value>"
    (plate,), _ = read(voc(voc_box("plate", 20, 10, 120, 70, f"{more}</attribute></attributes>")))
    assert plate.has({"pose": "Left", "new": True}) and not plate.has({"pose": "Right"}) and not plate.occluded
    assert read(cvat(files.CVAT_PLATE.replace('occluded="0"', 'occluded="1"')))[0][0].occluded


SCREW = {"category_id": 4, "bbox": [30, 20, 9, 9]}
STUDIO_SCREW = {"x": 15, "y": 20, "width": 5, "height": 9}


@pytest.mark.parametrize(
    "content",
    [
        coco({"id": 0, "bbox": BOX}, SCREW | {"id": 1, "parent_id": 0}, SCREW | {"parent_id": 1}, SCREW | {"id": 2}),
        voc(voc_box("plate", 1, 1, 9, 9, f"<part>{voc_box('screw', 2, 2, 4, 4)}</part>" * 2), voc_box("x", 1, 1, 3, 3)),
        labelme(
            files.LABELME_PLATE | {"group_id": 0},
            *[shape("screw", "polygon", (1, 1), (5, 1), (5, 5), group=group) for group in (0, 0, None)],
        ),
        cvat(*(files.CVAT_PLATE.replace("/>", f' group_id="{group}"/>') for group in (2, 2, 2, 0))),
        studio(
            files.STUDIO_PLATE,
            *(region(a, "rectanglelabels", "screw", b, **STUDIO_SCREW) for a, b in ("ap", "ba", ("c", None))),
        ),
    ],
)
def test_an_object_and_its_parts_share_a_group(content, read):
    (whole, first, second, other), _ = read(content)
    assert whole.group == first.group == second.group is not None and other.group is None


def test_parents_in_a_loop(read):
    (first, second), _ = read(coco(SCREW | {"id": 1, "parent_id": 2}, SCREW | {"id": 2, "parent_id": 1}))
    assert first.group == second.group is not None


def test_the_pieces_of_an_object_are_joined(read):
    pieces = [(20, 10), (40, 10), (40, 30)], [(100, 50), (120, 50), (120, 70)]
    (plate,), notes = read(labelme(*(shape("plate", "polygon", *piece, group=0) for piece in pieces)))
    assert (plate.box, plate.outline) == (BOX, None) and "joined: 1" in notes


# 80 by 20 about (100, 50), turned clockwise by 30 degrees.
CORNERS = poses.corners(poses.make(100, 50, 80, math.radians(30)), 0.25).tolist()
TURNED = {"occluded": False, "rotation": 30}


@pytest.mark.parametrize(
    "content",
    [
        cvat('<box label="plate" xtl="60" ytl="40" xbr="140" ybr="60" rotation="30"/>'),
        cvat('<ellipse label="plate" cx="100" cy="50" rx="40" ry="10" rotation="30"/>'),
        coco({"bbox": [60, 40, 80, 20], "attributes": TURNED}),
        voc(
            f"<name>p</name><robndbox><cx>100</cx><cy>50</cy><w>80</w><h>20</h><angle>{math.pi / 6}</angle></robndbox>"
        ),
        labelme(shape("plate", "rotation", *CORNERS)),
        studio(
            region("p", "rectanglelabels", "p", x=CORNERS[0][0] / 2, y=CORNERS[0][1], width=40, height=20, **TURNED)
        ),
        studio(region("p", "ellipselabels", "p", x=50, y=50, radiusX=20, radiusY=10, rotation=30)),
    ],
)
def test_a_turned_box_is_given_as_a_parse_gives_it(content, read):
    (plate,), _ = read(content)
    assert list(plate.outline) == [approx(corner) for corner in CORNERS]
    assert plate.box == approx(poses.boxes(poses.make(100, 50, 80, math.radians(30)), 0.25))
    assert plate.keypoints["box_right"] == approx((100 + 40 * math.cos(math.pi / 6), 70))


def test_upright_boxes_among_turned_ones_have_an_axis(read):
    (upright, _, screw), _ = read(coco({"bbox": BOX}, {"bbox": BOX, "attributes": TURNED}, SCREW))
    assert (upright.keypoints, screw.keypoints) == ({"box_left": (20, 40), "box_right": (120, 40)}, {})


@pytest.mark.parametrize(
    ("content", "box", "corners"),
    [
        (labelme(shape("x", "circle", (50, 50), (53, 54))), (45, 45, 10, 10), 0),
        (labelme(shape("x", "linestrip", (5, 9), (7, 1), (9, 9))), (5, 1, 4, 8), 0),
        (cvat('<polygon label="x" points="5,9;7,1;9,9;5,9"/>', '<tag label="day"/>'), (5, 1, 4, 8), 3),
        (cvat('<mask label="x" rle="1, 2" left="5" top="1" width="4" height="8"/>'), (5, 1, 4, 8), 0),
        (studio(region("p", "polygonlabels", "x", points=[[2.5, 9], [3.5, 1], [4.5, 9]])), (5, 1, 4, 8), 3),
    ],
)
def test_other_shapes(content, box, corners, read):
    (found,), _ = read(content)
    assert (found.box, len(found.outline or ())) == (box, corners)


def test_yolo_rows_of_several_kinds(read):
    rows = "1 .025 .09 .035 .01 .045 .09\n0.0 0.35 0.4 0.5 0.6 0.9\n0 0.35 0.4 0.5 0.6 .25 .4 2 0 0 0"
    (polygon, scored, posed), _ = read({"a.txt": rows, "d.yml": "names: {0: no, 1: 007}"}, None)
    assert (polygon.category, polygon.box, len(polygon.outline)) == ("007", approx((5, 1, 4, 8)), 3)
    assert (scored.category, scored.box, posed.box, posed.keypoints) == ("no", approx(BOX), approx(BOX), {"0": TIP})
    (posed,), _ = read({"a.txt": f"{files.YOLO_PLATE} 0 0 .25 .4", "d.yml": "nc: 1\nkpt_shape: [2, 2]"}, None)
    assert posed.keypoints == {"1": TIP}


def test_points_go_to_their_own_object(read):
    left, right = shape("fish", "rectangle", (0, 0), (60, 50)), shape("fish", "rectangle", (40, 0), (100, 50), group=1)
    points = {"eye": [(50, 5), (10, 5)], "tail": [(50, 40)], "fin": [(103, 9)], "scale": [(5, 30), (9, 30)]}
    loose = [shape(name, "point", point) for name, its in points.items() for point in its]
    far = shape("nose", "point", (150, 90), group=1), shape("bubble", "point", (190, 90))
    (_, first, second), notes = read(labelme(shape("tank", "rectangle", (0, 0), (101, 60)), left, right, *loose, *far))
    assert first.keypoints == {"eye": (10, 5)}
    assert second.keypoints == {"nose": (150, 90), "fin": (103, 9), "eye": (50, 5)}
    assert "in several objects" in notes and "share a name" in notes and "no object, skipped: 1" in notes


def test_a_polygon_holds_its_points_better_than_a_box(read):
    halves = [(0, 0), (90, 0), (0, 90)], [(90, 90), (90, 0), (0, 90)]
    found, _ = read(labelme(*(shape("x", "polygon", *half) for half in halves), shape("p", "point", (70, 70))))
    assert [each.keypoints for each in found] == [{}, {"p": (70, 70)}]


def test_cvat_skeletons_and_rows_of_points(read):
    joints = (("a", 0, "150,10"), ("b", 1, "0,0"), ("c", 0, "190,30"))
    bones = "".join(f'<points label="{name}" outside="{outside}" points="{at}"/>' for name, outside, at in joints)
    row = '<points label="plate" points="30,20;40,25"/>'
    (plate, bird), _ = read(cvat(row, files.CVAT_PLATE, f'<skeleton label="bird">{bones}</skeleton>'))
    assert plate.keypoints == {"plate_1": (30, 20), "plate_2": (40, 25)}
    assert (bird.category, bird.box, list(bird.keypoints)) == ("bird", (150, 10, 40, 20), ["a", "c"])


def test_cvat_tracks(tmp_path):
    boxes = "".join(files.CVAT_PLATE.replace('label="plate"', f'frame="{k}" outside="{k - 4}"') for k in (4, 5))
    picture(tmp_path / "images/frame_000004.PNG")
    text = f'<annotations><track id="0" label="plate">{boxes}</track></annotations>'
    (image,) = read_labels(write(tmp_path, {"a.xml": text})).images
    assert (image.path.name, image.id, image.annotations[0].box) == ("frame_000004.PNG", 4, BOX)


def test_label_studio_tasks(read):
    bare = files.STUDIO_PLATE | {"value": {"x": 10, "y": 10, "width": 50, "height": 60}}
    choice = bare | {"from_name": "state", "value": {"choices": ["new"]}}
    tie = {"type": "relation", "from_id": "p", "to_id": "t"}
    results = bare, region("p", "labels", "plate"), choice, region("t", "keypointlabels", "tip", x=90, y=90), tie
    passes = [
        {"result": [], "updated_at": "2024-01"},
        {"result": results, "updated_at": "2024-02"},
        {"result": [], "updated_at": "2024-03", "was_cancelled": True},
    ]
    (plate,), notes = read([{"data": {"img": "a.png"}, "annotations": passes}, {"data": {"img": "b.png"}}])
    assert (plate.category, plate.box, plate.keypoints) == ("plate", BOX, {"tip": (180, 90)})
    assert plate.attributes == {"state": "new"} and "more than once" in notes and "left out: 1" in notes
    short = files.STUDIO_PLATE["value"] | {"original_width": 200, "original_height": 100}
    assert read([{"image": "a.png", "id": 1, "annotation_id": 1, "label": [short]}])[0][0].box == BOX


def test_names_and_notes_can_be_printed(tmp_path):
    odd = labelme(shape("a\nb\x1b\ud800", "rectangle", (1, 1), (5, 5)), name="up\ud800/\0x.png")
    labels = read_labels(write(tmp_path, {"x.json": odd}))
    assert (list(labels.category_ids), labels.images[0].path.exists()) == (["a b"], False)
    assert labels.notes == ("pictures not found: 1 (first: up / x.png)",)


BOMB = '<!DOCTYPE a [<!ENTITY a "aaaaaaaaaa"><!ENTITY b "&a;&a;&a;&a;&a;">]><annotation>&b;</annotation>'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", BOMB, "may not have a DOCTYPE with definitions"),
        ("a.xml", "<annotation>\n<object></annotation>", "not valid XML.*line 2"),
        ("a.xml", "<?xml version='1.0' encoding='gbk'?><a/>", "not valid XML.*encoding"),
        ("a.xml", "<html/>", "not COCO, Pascal VOC"),
        ("a.json", '{"images": [}', "not valid JSON.*line 1"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.json", '[{"image_id": 1, "score": 1}]', "not COCO, Pascal VOC"),
        ("a.json", "", "the file is empty"),
        ("a.json", "// labels\n{}", "not valid JSON.*line 1"),
        ("a.json", {"images": [], "categories": [{"id": 1, "name": None}]}, r"categories\[0\]: it has no label"),
        ("a.json", {"images": [{"id": 1}]}, r"images\[0\]: it has no 'file_name'"),
        ("a.json", {"images": [{"id": 1, "file_name": ""}] * 2}, "already has the id 1"),
        ("a.yaml", "names: [a", "not valid YAML"),
        ("a.zip", "PK", "unpack it first"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_refused_with_its_place(name, content, message, tmp_path):
    with pytest.raises(LabelError, match=f"{name}: .*{message}"):
        read_labels(write(tmp_path, {name: content}))


def entries(value):
    for key, child in enumerate(value) if isinstance(value, list) else value.items():
        yield value, key
        if isinstance(child, list | dict):
            yield from entries(child)


@pytest.mark.parametrize("format", ["coco", "labelme", "studio"])
@given(st.data(), st.sampled_from([None, "", "\0", -1, 1e308, 10**400, True, [], [[]], {}, {"x": []}]))
def test_any_value_anywhere_is_read_or_refused(tmp_path_factory, format, data, value):
    (document,) = json.loads(json.dumps(FORMATS[format])).values()
    holder, key = data.draw(st.sampled_from(list(entries(document))))
    holder[key] = value
    try:
        labels = read_labels(write(tmp_path_factory.getbasetemp(), {"damaged/set/a.json": document}))
    except LabelError as error:
        assert "a.json" in str(error)
    else:
        boxes = [each.box for image in labels.images for each in image.annotations]
        assert all(math.isfinite(sum(box)) and min(box[2:]) >= 0 for box in boxes)


def test_ids_and_accents_may_be_spelt_another_way(tmp_path):
    document = coco({"bbox": BOX, "image_id": 7.0, "category_id": "3"})
    document["categories"][0]["name"] = "cafe\u0301"
    (shape,) = read_labels(write(tmp_path, {"labels.json": document})).images[0].annotations
    assert (shape.category, shape.box) == ("caf\u00e9", BOX)
