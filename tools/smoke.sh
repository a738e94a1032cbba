#!/usr/bin/env bash
# Tries an installed aogdsl, with its extras, outside the checkout: tools/smoke.sh VENV
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
PATH=$(cd "$1/bin" && pwd):$PATH
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

aog --version
aog lint face car junctions rectangle
aog compile car --format json -o plan.json
aog demo
aog show car
aog sample rectangle -n 2 -o sheets
aog parse rectangle sheets --draw drawn --format coco -o sheets.json
aog parse junctions sheets --format jsonl -o junctions.jsonl
python "$root/tools/render_bench.py" padlocks padlocks
aog init padlocks/test -o padlock.aog
aog fmt padlock.aog --check
aog train padlock.aog padlocks/test -o padlock.aogm
aog eval padlock.aogm padlocks/train
python - "$root/tests/stored/v1/rigid" <<'END'
import json, sys
import aogdsl, aogdsl.lsp.server, distributed

recorded = json.load(open(sys.argv[1] + ".json"))
found = aogdsl.load_model(sys.argv[1] + ".aogm").parse(sys.argv[1] + ".png", 0, external=recorded["external"])
assert found and all(abs(a.score - b["score"]) < 0.2 for a, b in zip(found, recorded["objects"]))
END
echo "All is well."
