# Everything is installed into .venv. For the tests against TensorFlow: make test EXTRAS=dev
PYTHON ?= python3
EXTRAS ?= test
BIN := .venv/bin
INSTALL ?= $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test corpus figures lint rules rule-tests verify clean

demo: .venv/with-core
	$(BIN)/saturate opt examples/convnet.mlir -o .venv/convnet.mlir
	@echo "The optimized model is .venv/convnet.mlir"

test: .venv/with-$(EXTRAS)
	$(BIN)/python -m pytest -q -n auto --dist worksteal -m "not thorough"

corpus: .venv/with-tf
	$(BIN)/python benchmarks/corpus.py $(FLAGS)

figures: .venv/with-tf
	$(BIN)/python benchmarks/figures.py $(FLAGS)

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

rules: rule-tests verify

rule-tests: .venv/with-dev
	$(BIN)/saturate fmt --check rules examples
	$(BIN)/saturate test rules/ examples/

verify: .venv/with-dev
	$(BIN)/saturate verify --tensorflow rules/

clean:
	rm -rf .venv dist

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-%: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable ".$(if $(filter core,$*),,[$*])"
	$(BIN)/python -m compileall -q saturate dsl
	@touch $@
