"""Detectors that a user would pick instead, timed on request.

It runs as a process of its own, because OpenCV 5 has no Haar cascades. For each line "PEER THREADS" on standard
input, it runs that peer over the pictures named as arguments and prints the seconds taken.
"""

import sys
import time
from collections.abc import Callable

import cv2


def haar() -> Callable[[object], object]:
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")
    return lambda image: cascade.detectMultiScale2(image, scaleFactor=1.1, minNeighbors=1)


if __name__ == "__main__":
    images = [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in sys.argv[1:]]
    for request in sys.stdin:
        name, threads = request.split()
        cv2.setNumThreads(int(threads))
        detect = {"haar": haar}[name]()
        started = time.perf_counter()
        for image in images:
            detect(image)
        print(time.perf_counter() - started, flush=True)
