PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e
# These games have native code, which not every platform can install.
NATIVE_GAMES := minihack nethack textworld

.PHONY: demo test lint install docs constraints

demo: .venv/core.stamp
	$(BIN)/longplay demo

test: .venv/dev.stamp
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal -q

lint: .venv/dev.stamp
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/core.stamp
	$(INSTALL) '.[all]'

# After changing a command's flags or their help.
docs: .venv/dev.stamp
	$(BIN)/python -c 'from tests.support.reference import reference; print(reference(), end="")' > docs/commands.md

# After changing the dependencies in pyproject.toml.
constraints:
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --all-extras --python-version 3.11 \
		--no-annotate --no-header --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Longplay needs Python 3.11 or newer: make PYTHON=/path/to/python"; exit 2; }
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 2; }

.venv/core.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/dev.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev,all]' || { \
		$(INSTALL) '.[dev,babyai,crafter]' && for game in $(NATIVE_GAMES); do \
			$(INSTALL) ".[$$game]" || echo "$$game does not install here; its tests are skipped."; \
		done; }
	@touch $@ .venv/core.stamp
