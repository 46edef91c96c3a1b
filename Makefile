# Every target sets up what it needs, in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export PYTHONPATH := $(CURDIR)/src
export PATH := $(abspath $(BIN)):$(PATH)

C_FILES = $(shell git ls-files --cached --others --exclude-standard '*.c' '*.h')

.PHONY: build test sanitize fuzz lint format coverage bench bench-arm demo clean

$(VENV)/.ready: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	$(BIN)/python -m pip install --quiet --group dev
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' > $(VENV)/requirements.txt
	$(BIN)/python -m pip install --quiet -r $(VENV)/requirements.txt
	touch $@

build: $(VENV)/.ready
	TINYKERNELS_STRICT=1 $(BIN)/python setup.py --quiet build_ext --inplace

test: build
	$(BIN)/python tools/install_legacy_oracle.py
	$(BIN)/python -m pytest -q -n auto

# Under AddressSanitizer and UBSan: see tests/fuzz/README.md.
MINUTES ?= 30
SANITIZED := $(BIN)/python tools/sanitize.py

sanitize: $(VENV)/.ready
	$(SANITIZED) -m pytest -q --capture=sys $(addprefix tests/,ops/test_parity.py native/test_isolation.py compiler/test_bad_input.py) $(ARGS)
	$(SANITIZED) -m fuzz --trials 5000

fuzz: $(VENV)/.ready
	$(SANITIZED) -m fuzz --minutes $(MINUTES) $(ARGS)

lint: $(VENV)/.ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/cython-lint src examples
	@$(BIN)/clang-format --dry-run --Werror $(C_FILES)

format: $(VENV)/.ready
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format --quiet
	@$(BIN)/clang-format -i $(C_FILES)

# On a copy, so that the build in src/ stays as it is.
coverage: $(VENV)/.ready-coverage
	$(BIN)/python tools/install_legacy_oracle.py
	rm -rf build/coverage && mkdir -p build/coverage
	git ls-files --cached --others --exclude-standard | tar -cT - | tar -xC build/coverage
	cd build/coverage && export PYTHONPATH=$$PWD/src && \
	  CFLAGS=--coverage LDFLAGS=--coverage python setup.py --quiet build_ext --inplace && \
	  python -m pytest -q -n auto --cov=src/tinykernels --cov-report=term-missing:skip-covered; \
	  gcovr --filter csrc --filter src --merge-mode-functions=merge-use-line-min \
	    --gcov-ignore-parse-errors=all --gcov-suspicious-hits-threshold=0 --merge-lines

# Without its dependencies, OpenVINO comes without its telemetry.
bench: build
	$(BIN)/python -m pip install --quiet --no-deps --group bench
	$(BIN)/python -m benchmarks $(ARGS)

bench-arm: build
	$(BIN)/python -m benchmarks.arm $(ARGS)

SPOTTER := examples/keyword_spotter

demo: build
	$(BIN)/python -m tinykernels run $(SPOTTER)/model.tflite $(SPOTTER)/yes_no.wav \
		--labels $(SPOTTER)/labels.txt --plot build/keyword_spotter.png
	$(BIN)/python examples/core_kernels.py

# Other platforms: see tools/platforms/README.md.
CPU ?= neoverse-n1
PLATFORMS := $(BIN)/python -m tools.platforms

.PHONY: tools wheels test-arm test-emulated test-wheel test-simde test-windows test-installs test-upstream check-compilers check-workflows

$(VENV)/.ready-%: $(VENV)/.ready
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

tools: $(VENV)/.ready-wheels $(VENV)/.ready-portability
	$(BIN)/python -c 'from tools.platforms.targets import HOST; HOST.build_environment()'

wheels: $(VENV)/.ready-wheels
	$(PLATFORMS).wheels $(ARGS)

test-arm test-emulated: $(VENV)/.ready
	$(PLATFORMS).emulate $(CPU) $(ARGS)

test-wheel: $(VENV)/.ready
	$(PLATFORMS).emulate $(CPU) --wheel $(ARGS)

test-simde: build
	$(BIN)/python -m tools.portable_x86 $(or $(ARGS),tests/ops/test_parity.py --short)

WINDOWS_TESTS := --short --one-isa $(addprefix tests/,native ops/test_parity.py api/test_saved_state.py \
	api/test_threads.py compat/test_tflite_c.py compat/test_c_api.py cli)

test-windows: $(VENV)/.ready-wheels
	$(PLATFORMS).wine $(or $(ARGS),$(WINDOWS_TESTS))

test-installs: $(VENV)/.ready
	$(PLATFORMS).installs $(ARGS)

check-compilers: $(VENV)/.ready-portability
	$(PLATFORMS).compilers $(ARGS)

check-workflows: $(VENV)/.ready-portability
	$(PLATFORMS).workflows

# The parity cases against the newest tflite-micro, which shadows the pinned one.
test-upstream: build
	$(BIN)/python tools/install_legacy_oracle.py
	rm -rf build/upstream
	$(BIN)/python -m pip install --pre --no-deps --target build/upstream tflite-micro
	PYTHONPATH=$(PYTHONPATH):$(CURDIR)/build/upstream $(BIN)/python -m pytest -q tests/ops/test_parity.py $(or $(ARGS),-n auto)

clean:
	rm -rf build src/*.egg-info
	find src -name '*.so' -delete
