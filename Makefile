PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# The tests start many processes, and none should have to compile its imports again.
unexport PYTHONDONTWRITEBYTECODE
# These games have native code, which not every platform can install.
NATIVE_GAMES := minihack nethack textworld

.PHONY: demo test lint install docs constraints

demo: .venv/core.stamp
	$(BIN)/longplay demo

test: .venv/dev.stamp
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal -q

lint: .venv/dev.stamp node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome ci --error-on-warnings

install: .venv/core.stamp
	$(INSTALL) -e '.[all]'

# After changing a command's flags or their help.
docs: .venv/dev.stamp
	$(BIN)/python -c 'from tests.support.command_reference import reference; print(reference(), end="")' > docs/commands.md

# After changing the dependencies in pyproject.toml.
constraints:
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --all-extras --python-version 3.11 \
		--no-annotate --no-header --output-file constraints.txt

# The linter of the dashboard's JavaScript and CSS. Only `make lint` needs Node.js.
node_modules/.package-lock.json: package-lock.json
	npm ci --silent --ignore-scripts --no-audit --no-fund

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Longplay needs Python 3.11 or newer: make PYTHON=/path/to/python"; exit 2; }
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 2; }

.venv/core.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	$(BIN)/python -m compileall -q src
	@touch $@

.venv/dev.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --no-compile -e '.[dev,all]' || { \
		$(INSTALL) -e '.[dev,babyai,crafter]' && for game in $(NATIVE_GAMES); do \
			$(INSTALL) -e ".[$$game]" || echo "$$game does not install here; its tests are skipped."; \
		done; }
	@touch $@ .venv/core.stamp
