"""Training time, as a ratio to a peer's in the same run.

    python benchmarks/training.py GRAMMAR [OPTIONS OF aog train] -- PEER COMMAND...

The peer's command is run with {threads} filled in, and must print "trained in N s". Our time is that of the whole
process: starting, reading the pictures, training, calibrating and writing the model.
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from aogruntime.workers import available_cores

if "--" not in sys.argv:
    sys.exit(__doc__)
cut, threads = sys.argv.index("--"), str(available_cores())
with tempfile.TemporaryDirectory() as folder:
    options = [*sys.argv[1:cut], "--threads", threads, "-o", Path(folder, "model.aogm")]
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "aogdsl", "train", *options], capture_output=True, check=True)
    ours = time.perf_counter() - started
peer = [word.format(threads=threads) for word in sys.argv[cut + 1 :]]
printed = subprocess.run(peer, text=True, capture_output=True, check=True).stdout
theirs = float(re.findall(r"trained in ([\d.]+) s", printed)[-1])
print(f"{Path(sys.argv[1]).name}, {threads} threads: {ours:.1f} s, the peer {theirs:.1f} s ({theirs / ours:.1f}x)")
