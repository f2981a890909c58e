#!/usr/bin/env bash
# The shipped weights are what their pipeline gives, and the raters meet the readers as the manual says.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export FLOW_MIRROR=$FLOW_SHARED/data/gutenberg FLOW_STORE=$work/store

bin/flow verify pipelines/train-rater.hcl
bin/flow run pipelines/readers.hcl --var data="$FLOW_SHARED/data/human-ratings" --var weights=internal/rater/weights.json --var out="$work/readers"
