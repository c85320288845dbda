PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow coverage lint docs

demo: .venv/has-package
	$(BIN)/python -m docs.remake.demo

test: .venv/has-test
	$(BIN)/pytest -q -n auto -m "not slow"

test-slow: .venv/has-test
	$(BIN)/pytest -q -n auto -m slow

coverage: .venv/has-dev
	$(BIN)/pytest -q -n auto -m "not slow" --cov --cov-report=term --cov-report=html

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-dev
	$(BIN)/sphinx-build -q -W docs build/docs

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-package: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
