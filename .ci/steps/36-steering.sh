#!/usr/bin/env bash
# The recorded run of steering verifies with no model, and gives the figures of docs/steering.md.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export FLOW_STORE=$work/store
out=pipelines/out/steering

bin/flow run pipelines/steering.hcl --offline --locked
grep -E '^suspense,early_peak,instruction,4,.*,-0.249,0,-0.773,0.276$' $out/agreement.csv
grep -E '^suspense,early_peak,levels,4,.*,0.895,3,0.835,0.955$' $out/agreement.csv
grep -E '^suspense,early_peak,closed,4,.*,0.892,4,0.818,0.966$' $out/agreement.csv
grep -E '^suspense,repeated_peaks,instruction,4,.*,-0.093,3,-0.643,0.456$' $out/agreement.csv
grep -E '^suspense,repeated_peaks,levels,4,.*,0.698,4,0.556,0.841$' $out/agreement.csv
grep -E '^suspense,repeated_peaks,closed,4,.*,0.725,4,0.365,1$' $out/agreement.csv
grep -x 'early_peak,0.901' $out/step.csv
grep -x 'suspense,closed,4,4' $out/peaks.csv
grep -x 'suspense,early_peak,levels,4,-0.003,-0.073,0.067' $out/gains.csv
grep -x 'suspense,repeated_peaks,levels,4,0.026,-0.282,0.335' $out/gains.csv
grep '^instruction,coherent,8,0,2,0,6,' $out/coherence.csv
cmp $out/curves.svg docs/images/steering.svg
bin/flow verify pipelines/steering.hcl --offline
