PYTHON ?= python3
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

test-tools: .dsh-test/.installed .hosts-test/.installed
	tests/support/install-browser.sh

# The hooks read JSON through CPython's private `_json`, which any release may change. Needs micromamba.
NEWEST := .venv/newest
test-newest: .venv/.dev $(NEWEST)/.installed
	$(NEWEST)/bin/python --version
	PYTHONPATH=protocol $(NEWEST)/bin/python -m pytest -q -c /dev/null -p no:cacheprovider --noconftest \
		tests/protocol/test_light_json.py
	HOOK_PYTHON=$(abspath $(NEWEST))/bin/python $(BIN)/pytest -q tests/clients/cli/test_hooks.py -k from_start_to_end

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
	$(PYTHON) -m venv .venv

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
