"""Folders, frames, resuming, clusters, and one model in many threads and processes."""

import json
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

import aogdsl
import label_files
import toys
from aogruntime.batch import formats

SCENES = [toys.robot_scene(seed).pixels() for seed in range(500, 506)]
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, pipes or locks")


def write_video(path, frames, codec="FFV1"):
    video = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*codec), 25, frames[0].shape[::-1])
    for frame in frames:
        video.write(np.dstack([frame] * 3))
    video.release()
    return path


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture
def folder(tmp_path):
    """Seven results and a failure: two pictures, a damaged one, three frames, and two more pictures."""
    (top := tmp_path / "in put é").joinpath("more").mkdir(parents=True)
    for name, scene in zip(("a.png", "b.PNG", "more/a.png", "more/z.png"), SCENES, strict=False):
        Image.fromarray(scene).save(top / name)
    (top / "broken.jpg").write_text("not a picture")
    write_video(top / "clip.avi", SCENES[3:])
    return top


@pytest.fixture
def parse(aog, robot_file):
    return lambda *arguments: aog("parse", robot_file, "--format", "jsonl", *arguments)


def interrupt_after(count, monkeypatch):
    image, turns = formats.JsonLines.image, iter(range(count))

    def counted(*arguments):
        if next(turns, None) is None:
            monkeypatch.undo()
            raise KeyboardInterrupt
        return image(*arguments)

    monkeypatch.setattr(formats.JsonLines, "image", counted)


@pytest.mark.parametrize("name", ["a.avi", "a.mkv", "a.gif", "a.png", "a.tif", "a.webp", "deep.tif"])
def test_every_frame_is_parsed(name, parse, robot, tmp_path):
    path, (first, *rest) = tmp_path / name, map(Image.fromarray, SCENES[:3])
    if name == "deep.tif":
        tifffile.imwrite(path, np.stack([SCENES[:3]] * 3, axis=-1).astype(np.uint16) * 257, photometric="rgb")
        tifffile.imwrite(path, SCENES[0][::4, ::4], append=True, subfiletype=1)  # A thumbnail.
    elif path.suffix in (".avi", ".mkv"):
        write_video(path, SCENES[:3])
    else:
        first.save(path, save_all=True, append_images=rest, lossless=True)
    status, out, _ = parse(path, "--threads", 2)
    assert (status, [(line["frame"], line["image_id"]) for line in lines(out)]) == (0, [(0, 1), (1, 2), (2, 3)])
    assert [line["objects"] for line in lines(out)] == [[each.to_dict() for each in robot.parse(s)] for s in SCENES[:3]]
    assert lines(out)[2].get("seconds") == (0.08 if path.suffix in (".avi", ".mkv") else None)


@pytest.mark.parametrize(("suffix", "codec"), [("MP4", "mp4v"), ("mov", "mp4v"), ("mpg", "PIM1"), ("wmv", "WMV2")])
def test_other_containers(suffix, codec, aog, robot_file, tmp_path):
    path = write_video(tmp_path / f"a.{suffix}", SCENES[:3], codec)
    status, out, _ = aog("parse", robot_file, path, "--format", "coco", "--threshold", 0)
    assert (status, {(item["image_id"], item["frame"]) for item in json.loads(out)}) == (0, {(1, 0), (2, 1), (3, 2)})


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["a.avi", "a.mkv", "a.gif", "a.tif"])
def test_frames_that_were_cut_off_are_reported(name, parse, tmp_path):
    path, scenes = tmp_path / name, [scene[:48, :64] for scene in SCENES] * 3
    if path.suffix in (".avi", ".mkv"):
        write_video(path, scenes)
    else:
        Image.fromarray(scenes[0]).save(path, save_all=True, append_images=map(Image.fromarray, scenes[1:]))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    status, out, err = parse(path)
    assert (status, 3 < len(lines(out)) < 18, f"error: {path}" in err) == (1, True, True)


@posix
def test_only_a_real_video_file_reaches_the_reader(parse, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "real.avi", SCENES[:1])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile real.avi\n")
    os.mkfifo("pipe.mp4")
    status, out, err = parse("list.mp4", "pipe.mp4", "concat:real.avi")
    assert (status, out) == (1, "")
    assert all(cause in err for cause in ("not a video", "ordinary file", "concat:real.avi: No such file"))
    shutil.copy(write_video(tmp_path / "two.avi", SCENES[:2]), "concat:real.avi")
    assert len(lines(parse("concat:real.avi")[1])) == 2


@posix
def test_a_folder_is_read_in_order_and_its_bad_files_are_reported(parse, folder):
    (folder / "gone.png").symlink_to("nowhere")
    (folder / "more/loop").symlink_to(folder)
    (folder / "empty.png").touch()
    os.mkfifo(folder / "pipe.png")
    status, out, err = parse(folder, "--threads", 3)
    names = [os.path.relpath(line["image"], folder) for line in lines(out)]
    assert (status, names) == (1, ["a.png", "b.PNG", *["clip.avi"] * 3, "more/a.png", "more/z.png"])
    assert all(cause in err for cause in ("gone.png: No such", "empty.png: the file is empty", "Parsed 7; 3 failed"))


def test_labels_of_another_size_fail_their_picture(parse, tmp_path):
    label_files.picture(tmp_path / "a.png", (100, 50))
    status, out, err = parse(label_files.write(tmp_path, label_files.FORMATS["coco"]))
    assert (status, out, "its labels are for 200 x 100 pixels" in err) == (1, "", True)


@pytest.mark.parametrize("format", ["coco", "voc", "yolo"])
def test_the_labels_in_a_folder_are_not_overwritten(format, parse, tmp_path):
    label_files.picture(tmp_path / "a.png")
    label_files.write(tmp_path, label_files.FORMATS[format])
    for name in label_files.FORMATS[format]:
        status, _, err = parse(tmp_path, "-o", tmp_path / name)
        assert (status, "would be overwritten" in err) == (2, True)


@pytest.mark.parametrize(("count", "torn"), [(1, b'{"ima'), (3, b'{"image": "a", "obj'), (6, b"\0\0")])
def test_a_resumed_run_equals_an_unbroken_one(count, torn, parse, folder, tmp_path, monkeypatch):
    (out := tmp_path / "out.jsonl").write_text("old")
    whole = parse(folder)[1]
    interrupt_after(count, monkeypatch)
    assert (parse(folder, "-o", out, "--draw", folder / "drawn")[0], out.read_text()) == (130, "old")
    with (tmp_path / "out.jsonl.partial").open("ab") as file:
        file.write(torn)
    status, _, err = parse(folder, "-o", out, "--draw", folder / "drawn", "--resume")
    results = lines(out.read_text())
    assert len({result.pop("drawing") for result in results}) == 7
    assert (status, results, f"Parsed {7 - count}; 1 failed" in err) == (1, lines(whole), True)
    assert [path.name for path in tmp_path.glob("*.jsonl*")] == ["out.jsonl"]


def test_resuming_a_finished_run_adds_what_failed_or_is_new(parse, folder, tmp_path, monkeypatch):
    parse(folder, "-o", out := tmp_path / "out.jsonl")
    before = out.read_text()
    for name in ("broken.jpg", "0.png"):
        shutil.copy(folder / "a.png", folder / name)
    monkeypatch.chdir(folder)
    for _ in range(2):
        assert parse(".", "-o", out, "--resume")[0] == 0
        assert [line["image"] for line in lines(out.read_text().removeprefix(before))] == ["0.png", "broken.jpg"]
    assert sorted(line["image_id"] for line in lines(out.read_text())) == list(range(1, 10))


def test_a_resumed_run_keeps_the_earlier_drawings(parse, folder, tmp_path):
    options = "-o", tmp_path / "out.jsonl", "--draw", tmp_path / "drawn"
    parse(folder / "more/a.png", *options)
    before = (tmp_path / "drawn/a.parse.png").read_bytes()
    assert parse(folder / "a.png", folder / "more/a.png", *options, "--resume")[0] == 0
    assert [line["drawing"] for line in lines(options[1].read_text())] == ["a.parse.png", "a-2.parse.png"]
    assert (tmp_path / "drawn/a.parse.png").read_bytes() == before


@posix
def test_a_killed_process_is_resumed(parse, robot_file, folder, tmp_path):
    os.mkfifo(late := tmp_path / "late.png")  # The run waits there, with the folder done.
    options = [folder, late, "--threads", "1", "-o", out := tmp_path / "out.jsonl"]
    run = subprocess.Popen([sys.executable, "-m", "aogdsl", "parse", robot_file, "--format", "jsonl", *options])
    with late.open("wb"):
        status, _, err = parse(*options, "--resume")
        run.kill()
    assert (status, "another run is writing it" in err, run.wait(), out.exists()) == (2, True, -signal.SIGKILL, False)
    late.unlink()
    shutil.copy(folder / "a.png", late)
    assert "Keeping 7 results" in parse(*options, "--resume")[2]
    assert out.read_text() == parse(folder, late)[1]


def test_nothing_else_is_resumed_or_harmed(aog, parse, folder, tmp_path, monkeypatch):
    interrupt_after(1, monkeypatch)
    parse(folder, "-o", out := tmp_path / "out.jsonl")
    (notes := tmp_path / "notes.jsonl").write_text("my notes")
    before = {path: path.read_bytes() for path in tmp_path.glob("*.jsonl*")}
    for (status, _, err), cause in [
        (parse(folder, "-o", out, "--resume", "--threshold", 0.4), "other settings"),
        (parse(folder, "-o", out, "--resume", "--only", "alpha"), "other settings"),
        (aog("parse", "face", folder, "--format", "jsonl", "-o", out, "--resume"), "another model"),
        (parse(folder / "more", "-o", out, "--resume"), "none of its pictures is an input"),
        (parse(folder, "-o", notes, "--resume"), "line 1 is not a result"),
        (parse(folder, "--resume"), "needs `--format jsonl` and `-o FILE`"),
        (parse(folder, "-o", out, "--draw", notes), "need a folder"),
    ]:
        assert (status, cause in err) == (2, True)
    assert parse(folder / "broken.jpg", "-o", notes)[0] == 1
    assert {path: path.read_bytes() for path in tmp_path.glob("*.jsonl*")} == before


@posix
def test_a_cluster_that_loses_a_worker_gives_one_machines_results(parse, folder, tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    inputs = [folder] * 2
    expected = parse(*inputs, "--draw", tmp_path / "here")
    holds_model, submit = [], Client.submit

    def counted(client, function, *arguments, **options):
        holds_model.append(any(b"Parameters" in each for each in arguments if isinstance(each, bytes)))
        if len(holds_model) == 14:
            holder = next(iter(client.who_has(arguments[:1]).values()))[0]
            os.kill(client.run(os.getpid, workers=[holder])[holder], signal.SIGKILL)
        return submit(client, function, *arguments, **options)

    monkeypatch.setattr(Client, "submit", counted)
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **quiet) as cluster:
        status, out, err = parse(*inputs, "--draw", tmp_path / "there", "--cluster", cluster.scheduler_address)
    assert (status, out, len(holds_model) > 14, sum(holds_model)) == (*expected[:2], True, 1)
    assert err.count("broken.jpg: not an image") == 2
    here, there = ({path.name: path.read_bytes() for path in (tmp_path / side).iterdir()} for side in ("here", "there"))
    assert (len(here), here == there) == (14, True)


def parse_scenes(model):
    return [model.parse(scene, threshold=0, threads=2) for scene in SCENES[:2]]


@posix
@pytest.mark.parametrize("name", ["face", "rectangle"])
def test_threads_forks_and_copies_of_a_model_agree(name):
    model = aogdsl.load_model(name)
    with ThreadPoolExecutor(8) as pool:  # First, so that they also race to prepare the model.
        threaded = list(pool.map(parse_scenes, [model] * 8))
    expected = parse_scenes(aogdsl.load_model(name))
    assert any(expected) and threaded == [expected] * 8
    assert parse_scenes(pickle.loads(pickle.dumps(model))) == expected
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    forks = [context.Process(target=lambda: results.put(parse_scenes(model)), daemon=True) for _ in range(2)]
    for fork in forks:
        fork.start()
    assert [results.get(timeout=60) for _ in forks] == [expected] * 2
