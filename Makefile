# Each target does its own set-up. They need Python 3.11 or later, with venv.
PYTHON ?= python3
BIN := .venv/bin

# Packages are installed without bytecode, so Python must be free to keep what it compiles of the few modules in use.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint pytest models

demo: .venv/has-demo
	$(BIN)/aog demo

test: lint pytest

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

pytest: .venv/has-test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadfile --no-loadscope-reorder

# DATA is a folder laid out as docs/models.md describes.
models: .venv/has-demo
	@test -n "$(DATA)" || { echo "usage: make models DATA=folder"; exit 2; }
	$(BIN)/aog train grammars/face.aog "$(DATA)/faces/wider-train/train.json" \
		--partial "$(DATA)/faces/mtfl/train.json" --background "$(DATA)/background" --seed 0 -o grammars/face.aogm
	$(BIN)/aog train grammars/car.aog "$(DATA)/objects/uiuc-train/train.json" "$(DATA)/objects/car-parts/train.json" \
		--seed 0 -o grammars/car.aogm
	$(BIN)/aog train grammars/junctions.aog "$(DATA)/lines/york/train-junctions.json" \
		"$(DATA)/lines/york/train-segments.json" --seed 0 -o grammars/junctions.aogm
	$(BIN)/python tools/render_pages.py build/pages
	$(BIN)/aog train grammars/rectangle.aog "$(DATA)/lines/sudoku/train.json" build/pages/labels.json \
		--seed 0 -o grammars/rectangle.aogm

.venv/has-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable ".[$*]"
	touch $@
