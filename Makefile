PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench reference

run: .venv/installed
	$(BIN)/citynav run $(ARGS)

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m benchmarks $(PARTS)

reference: .venv/installed
	$(BIN)/citynav schema > trees/tree.schema.json
	$(BIN)/citynav nodes --markdown > docs/nodes.md

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,train]'
	touch $@
