#!/usr/bin/env bash
# Linters on all code, tests too, and the type checker on Python source.
lint=$FLOW_CI_TOOLS/lint
[ -x "$lint/bin/golangci-lint" ] || micromamba create -q -y -p "$lint" -c conda-forge "golangci-lint=2.12.2"
[ -x "$lint/py/bin/mypy" ] || { python3 -m venv "$lint/py" && "$lint/py/bin/pip" install -q ruff==0.17.8 mypy==2.5.0; }

# Cached findings hold the paths of the checkout that made them, where the linter then looks for nolint comments.
GOLANGCI_LINT_CACHE=$lint/cache/$(pwd | cksum | cut -d' ' -f1) "$lint/bin/golangci-lint" run --allow-parallel-runners ./...
"$lint/py/bin/ruff" check --no-cache .
git ls-files '*.py' | grep -v -e /testdata/ -e _test.py |
	xargs -n1 "$lint/py/bin/mypy" --cache-dir "$lint/mypy" --disallow-untyped-defs --ignore-missing-imports --no-error-summary
go mod tidy -diff
