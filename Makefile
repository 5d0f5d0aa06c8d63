PYTHON ?= python3
BIN := .venv/bin
DECLARATIONS := $(wildcard sim/*/*.pxd sim/*/*/*.pxd)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
BUILT := setup.py build_kernels.py $(DECLARATIONS) $(wildcard $(DECLARATIONS:.pxd=.py))

.PHONY: demo test lint simpy-tests

demo: .venv/installed
	@$(BIN)/sojourn demo

test: .venv/installed-all
	$(BIN)/python -m pytest -q -n 2 --dist worksteal

# SimPy's own tests come only with its source distribution.
simpy-tests: .venv/installed-all
	folder=$$(mktemp -d) && trap 'rm -rf $$folder' EXIT && cd $$folder && python=$(CURDIR)/$(BIN)/python && \
	$$python -m pip download --quiet --no-deps --no-binary simpy \
		simpy==$$($$python -c 'import simpy; print(simpy.__version__)') && \
	tar xzf simpy-*.tar.gz && cd simpy-*/ && \
	$(CURDIR)/$(BIN)/sojourn script --engine native -m pytest -q -W ignore::pytest.PytestUnknownMarkWarning tests

lint: .venv/installed-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml $(BUILT) | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	@touch $@

# pip unpacks on one core, so the build runs meanwhile.
.venv/installed-all: pyproject.toml constraints.txt $(BUILT) | $(BIN)/python
	$(BIN)/python -c 'import tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	print(*sum(project["optional-dependencies"].values(), project["dependencies"]), sep="\n")' \
		| grep -v '^sojourn' > .venv/requirements.txt
	$(INSTALL) -r .venv/requirements.txt & $(INSTALL) --no-deps -e .; built=$$?; wait $$! && exit $$built
	@touch $@ .venv/installed
