"""Time OpenCV's Haar face cascade: haar.py LABELS.json THREADS

It needs an environment of its own, because OpenCV 5 has no cascades: pip install "opencv-python-headless<5"
"""

import json
import sys
import time
from pathlib import Path

import cv2

labels = Path(sys.argv[1])
cv2.setNumThreads(int(sys.argv[2]))
names = (image["file_name"] for image in json.loads(labels.read_bytes())["images"])
images = [cv2.imread(str(labels.parent / name), cv2.IMREAD_GRAYSCALE) for name in names]
cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")
started = time.perf_counter()
for image in images:
    cascade.detectMultiScale2(image, scaleFactor=1.1, minNeighbors=1)
print(f"{1e9 * (time.perf_counter() - started) / sum(image.size for image in images):.1f} ms per megapixel")
