PYTHON ?= python3
CORES ?= all
export PATH := $(CURDIR)/.venv/bin:$(PATH)
INSTALL = .venv/bin/python -m pip install --quiet --no-deps
COMPILE = uv pip compile pyproject.toml --universal --python-version 3.11 --no-annotate --quiet \
	--custom-compile-command "make lock"
# The tests start a thousand jobs, which compiled code and keeping freed memory make faster.
PYTEST = .venv/bin/python -m compileall -q src && \
	MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=1073741824 .venv/bin/pytest -n auto --dist worksteal

.PHONY: run test test-long lock check-wheels

run: .venv/runnable
	.venv/bin/snakemake --cores $(CORES)

test: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/lint-imports
	.venv/bin/mypy
	$(PYTEST) -m "not long"

# The simulations, the optional targets and the cluster profile.
test-long: .venv/installed
	$(PYTEST) -m long

# What running needs, and nothing else.
.venv/runnable: requirements.lock pyproject.toml
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	$(INSTALL) --requirement requirements.lock
	$(INSTALL) --editable .
	touch $@

# The same, with the test tools.
.venv/installed: .venv/runnable requirements-test.lock
	$(INSTALL) --requirement requirements-test.lock
	touch $@

# These two need uv. Run them after changing the dependencies in pyproject.toml.
lock:
	$(COMPILE) --output-file requirements.lock
	$(COMPILE) --extra test --constraint requirements.lock --output-file requirements-test.lock

check-wheels:
	envs/check_wheels.sh
