#!/usr/bin/env bash
# The pages in Chromium, and the type checker on their scripts.
tsc=$FLOW_CI_TOOLS/tsc/node_modules/.bin/tsc
[ -x "$tsc" ] || npm install --silent --no-audit --no-fund --prefix "$FLOW_CI_TOOLS/tsc" typescript@7.1.2
"$tsc"
go test -c -tags services -o "$FLOW_CI_TOOLS/browser.test" ./tests/browser
cd tests/browser
"$FLOW_CI_TOOLS/browser.test" -test.timeout 5m
