PYTHON ?= python3
BIN := .venv/bin
TORCH := $(shell grep '^torch==' requirements-dev.txt)
# PyPI's torch for Linux brings gigabytes of CUDA. Set this to nothing to use pip's own index.
TORCH_INDEX ?= $(if $(filter Linux,$(shell uname -s)),https://download.pytorch.org/whl/cpu)
# What reads the user's data is tested on both major versions of pandas.
PANDAS_3 := .venv/pandas3
INPUT_TESTS := tests/test_loading.py \
	tests/frames tests/cli/files tests/cli/test_forecast.py \
	tests/backtesting/test_origins.py tests/backtesting/test_issued.py

.PHONY: demo test test-pandas3 lint

demo: .venv/library-installed
	$(BIN)/priorcast forecast examples/co2.csv --h 24 --plot demo.png
	$(BIN)/priorcast backtest examples/co2.csv --h 24
	@echo "The forecast is drawn in demo.png. Data: Keeling and Whorf; see examples/README.md."

test: .venv/tools-installed
	$(BIN)/pytest

test-pandas3: .venv/tools-installed $(PANDAS_3)
	PYTHONPATH=$(PANDAS_3) $(BIN)/pytest $(INPUT_TESTS)

lint: .venv/tools-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/library-installed: pyproject.toml requirements-dev.txt | $(BIN)/pip
ifneq ($(TORCH_INDEX),)
	$(BIN)/pip install --quiet --no-deps --retries 1 --timeout 10 --index-url $(TORCH_INDEX) $(TORCH) \
		|| echo "The CPU build of torch is out of reach, so pip's own index gives it."
endif
	$(BIN)/pip install --quiet $(TORCH) --editable .
	touch $@

.venv/tools-installed: pyproject.toml requirements-dev.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@ .venv/library-installed

$(PANDAS_3): | $(BIN)/pip
	$(BIN)/pip install --quiet --no-deps --target $@ 'pandas>=3,<4'
