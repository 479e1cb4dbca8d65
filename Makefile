# pynng has no wheel for a later Python, and compiling it takes a toolchain.
LAST_WITH_WHEELS := 3.14
HAS_WHEELS := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= tuple(map(int, "$(LAST_WITH_WHEELS)".split("."))))
PYTHON ?= $(shell for each in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$each -c '$(HAS_WHEELS)' 2>/dev/null && echo $$each && break; done)
define NO_PYTHON
No Python from 3.11 to $(LAST_WITH_WHEELS) is on the PATH. `uv tool install --python $(LAST_WITH_WHEELS) .` fetches one \
and installs memoryd. Or name a later one, as in `make install PYTHON=python3`, to compile what has no wheel for it
endef
BIN := .venv/bin
NODE_BIN := node_modules/.bin
# More workers than two cores, since tests spend a third of their time waiting.
PYTEST := $(BIN)/pytest -n 3
BEYOND_QUICK := slow or browser or hosts

.PHONY: run install test test-all test-tools test-newest soak vm bench lint lint-js format docs surface

run: install
	$(BIN)/memoryd serve

install: .venv/.runtime

test: .venv/.dev
	$(PYTEST) -m "not ($(BEYOND_QUICK))"

test-all: test test-tools
	$(PYTEST) -m "$(BEYOND_QUICK)"

test-tools: .dsh-test/.installed .hosts-test/.installed node_modules/.installed
	tests/support/install-browser.sh

# Needs micromamba. The hooks read JSON through CPython's private `_json`, which any release may change, so they
# run on the newest Python. The whole wheel is installed on the newest that its dependencies have wheels for.
NEWEST := .venv/newest
WHEELS := $(abspath .venv/python-$(LAST_WITH_WHEELS))
test-newest: .venv/.dev $(NEWEST)/.installed $(WHEELS)/.installed
	$(NEWEST)/bin/python --version
	PYTHONPATH=protocol $(NEWEST)/bin/python -m pytest -q -c /dev/null -p no:cacheprovider --noconftest \
		tests/protocol/test_light_json.py
	HOOK_PYTHON=$(abspath $(NEWEST))/bin/python $(BIN)/pytest -q tests/clients/cli/test_hooks.py -k from_start_to_end
	rm -rf $(WHEELS)/dist $(WHEELS)/tools
	$(WHEELS)/bin/uv build --quiet --wheel --python $(WHEELS)/bin/python --out-dir $(WHEELS)/dist
	UV_TOOL_DIR=$(WHEELS)/tools UV_TOOL_BIN_DIR=$(WHEELS)/tools/bin $(WHEELS)/bin/uv tool install --quiet \
		--no-build --compile-bytecode --python $(WHEELS)/bin/python $(WHEELS)/dist/*.whl
	INSTALLED_COMMAND=$(WHEELS)/tools/bin/memoryd $(BIN)/pytest -q -n 2 tests/clients/cli/test_readme.py \
		tests/clients/cli/test_hooks.py -k "(its_commands and en_US) or from_start_to_end"

soak: .venv/.dev
	SOAK=1 $(BIN)/pytest -s --timeout=3600 tests/faults tests/daemon/capture/test_events.py tests/daemon/prompt/test_sections.py

# Needs root, Python 3.11, and Debian's debootstrap and qemu-system-x86.
VM ?= /var/tmp/memoryd-vm
vm: .venv/.dev
	tests/vm/build.sh $(VM)
	$(BIN)/python tests/vm/host.py $(VM)

bench: .venv/.dev
	PYTHONPATH=tests $(BIN)/python -m benchmarks $(ONLY)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-js: node_modules/.installed
	$(NODE_BIN)/tsc
	$(NODE_BIN)/tsc -p tsconfig.panel.json
	$(NODE_BIN)/biome check --error-on-warnings .

format: .venv/.dev node_modules/.installed
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(NODE_BIN)/biome check --write --linter-enabled=false .

docs: .venv/.dev
	PYTHONPATH=tests $(BIN)/python -m generators.reference

surface: .venv/.dev
	PYTHONPATH=tests $(BIN)/python -m generators.surface

$(BIN)/python:
	$(or $(PYTHON),$(error $(NO_PYTHON))) -m venv .venv

.venv/.runtime: pyproject.toml hatch_build.py | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml hatch_build.py | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/.runtime

$(NEWEST)/.installed: | $(BIN)/python
	micromamba create --quiet --yes --prefix $(abspath $(NEWEST)) --channel conda-forge python pip
	$(NEWEST)/bin/python -m pip install --quiet pytest hypothesis
	touch $@

$(WHEELS)/.installed: | $(BIN)/python
	micromamba create --quiet --yes --prefix $(WHEELS) --channel conda-forge python=$(LAST_WITH_WHEELS) uv
	touch $@

# No lock file: it would record the registry that it was made with. package.json pins exact versions.
node_modules/.installed: package.json
	npm install --no-package-lock --no-audit --no-fund --ignore-scripts
	touch $@

.dsh-test/.installed: tests/support/dsh-package.json
	tests/support/install-dsh.sh .dsh-test
	touch $@

# The install scripts of Claude Code and OpenCode link their binaries into place.
.hosts-test/.installed: tests/support/hosts-package.json
	mkdir -p .hosts-test
	cp $< .hosts-test/package.json
	cd .hosts-test && npm install --no-package-lock --no-audit --no-fund --ignore-scripts
	node .hosts-test/node_modules/@anthropic-ai/claude-code/install.cjs
	node .hosts-test/node_modules/opencode-ai/postinstall.mjs
	touch $@
