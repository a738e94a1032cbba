"""One small scene in every format: a plate at (20, 10, 100, 60) with a point `tip` at (50, 40), in 200 x 100 pixels."""

import json

from PIL import Image

SIZE, BOX, TIP = (200, 100), (20, 10, 100, 60), (50, 40)


def picture(path, size=SIZE, orientation=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    exif.update({0x0112: orientation} if orientation else {})
    Image.new("L", size).save(path, exif=exif)
    return path


def write(folder, files, encoding="utf-8"):
    """Gives the first file."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode(encoding))
    return folder / next(iter(files))


def coco(*entries, name="a.png", size=SIZE):
    return {
        "images": [{"id": 7, "file_name": name, "width": size[0], "height": size[1]}],
        "categories": [{"id": 3, "name": "plate", "keypoints": ["tip", "hub"]}, {"id": 4, "name": "screw"}],
        "annotations": [{"image_id": 7, "category_id": 3} | entry for entry in entries],
    }


def voc_box(name, left, top, right, bottom, more=""):
    sides = f"<xmin>{left}</xmin><ymin>{top}</ymin><xmax>{right}</xmax><ymax>{bottom}</ymax>"
    return f"<name>{name}</name>\n<bndbox>{sides}</bndbox>{more}"


def voc(*objects, name="a.png", size=SIZE):
    stated = f"<filename>{name}</filename><size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation>{stated}" + "".join(f"\n<object>{each}</object>" for each in objects) + "</annotation>"


def shape(label, kind, *points, group=None):
    return {"label": label, "shape_type": kind, "points": points, "group_id": group, "flags": {}}


def labelme(*shapes, name="a.png"):
    return {"shapes": shapes, "imagePath": name, "imageWidth": SIZE[0], "imageHeight": SIZE[1]}


def cvat(*elements):
    image = "\n".join(('<image id="0" name="a.png" width="200" height="100">', *elements, "</image>"))
    return f"<annotations><version>1.1</version>\n{image}</annotations>"


def dlib(*boxes):
    return f"<dataset><images><image file='a.png'>\n{''.join(boxes)}</image></images></dataset>"


def region(key, kind, label, parent=None, **value):
    sizes = {"original_width": SIZE[0], "original_height": SIZE[1]}
    return {"id": key, "type": kind, "value": value | {kind: [label]}, "parentID": parent} | sizes


def studio(*results, name="/data/upload/3/0a1b2c3d-a.png"):
    return [{"id": 12, "data": {"image": name}, "annotations": [{"result": results}]}]


CVAT_PLATE = '<box label="plate" occluded="0" xtl="20" ytl="10" xbr="120" ybr="70"/>'
LABELME_PLATE = shape("plate", "rectangle", (120, 70), (20, 10))
STUDIO_PLATE = region("p", "rectanglelabels", "plate", x=10, y=10, width=50, height=60, rotation=0)
YOLO_PLATE = "0 0.35 0.4 0.5 0.6"
FORMATS = {
    "coco": {"labels.json": coco({"bbox": BOX, "keypoints": [*TIP, 1, 9, 9, 0]})},
    "voc": {"a.xml": voc(voc_box("plate", 20, 10, 120, 70))},
    "labelme": {"a.json": labelme(shape("tip", "point", TIP), LABELME_PLATE)},
    "cvat": {"annotations.xml": cvat(CVAT_PLATE, '<points label="tip" points="50,40"/>')},
    "dlib": {
        "set.xml": dlib(
            "<box left='20' top='10' width='100' height='60'><label>plate</label><part name='tip' x='50' y='40'/></box>"
        )
    },
    "studio": {"export.json": studio(STUDIO_PLATE, region("t", "keypointlabels", "tip", x=25, y=40, width=0.2))},
    "yolo": {
        "a.txt": f"{YOLO_PLATE} 0.25 0.4 2 0.1 0.1 0\n",
        "data.yaml": "names: [plate]\nkpt_shape: [2, 3]\nkpt_names:\n  0: [tip, hub]\n",
    },
}
