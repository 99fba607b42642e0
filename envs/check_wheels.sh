#!/usr/bin/env bash
# Fails unless `make run` needs no compiler on every platform and Python version that the README names.
# Needs uv. To try others: PLATFORMS=x86_64-apple-darwin PYTHONS=3.14 envs/check_wheels.sh
set -euo pipefail
cd "$(dirname "$0")/.."
export MACOSX_DEPLOYMENT_TARGET=13.0

status=0
for platform in ${PLATFORMS:-x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin}; do
  for python in ${PYTHONS:-3.11 3.12 3.13}; do
    # Snakemake's connection-pool is published as source only, but is pure Python.
    if uv pip compile requirements.lock --no-deps --quiet --only-binary :all: --no-binary connection-pool \
      --python-platform "$platform" --python-version "$python" >/dev/null; then
      echo "$platform, Python $python: no compiler is needed"
    else
      echo "$platform, Python $python: FAILED"
      status=1
    fi
  done
done
exit $status
