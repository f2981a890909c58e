#!/usr/bin/env bash
# The recorded runs of the battery and the generation experiment verify with no model, and give the manual's figures.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export FLOW_MIRROR=$FLOW_SHARED/data/gutenberg FLOW_STORE=$work/store

bin/flow run pipelines/battery.hcl --offline --locked
grep -E '^\| shuffled.?_position +\| main +\| +36 \| +0.86 \| +0.83 \| +-0.13 \| +0.48 \|' pipelines/out/battery/report.md
bin/flow verify pipelines/battery.hcl --offline

bin/flow run pipelines/generation.hcl --offline --locked
grep '^suspense,rising,instruction,4,0.509,' pipelines/out/generation/agreement.csv
grep '^suspense,early_peak,instruction,4,-0.482,' pipelines/out/generation/agreement.csv
grep '^late_minus_early,shuffled,20,-0.083,' pipelines/out/generation/against-human.csv
bin/flow verify pipelines/generation.hcl --offline
