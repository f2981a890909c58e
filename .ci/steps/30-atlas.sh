#!/usr/bin/env bash
# The Atlas on the 92 stories. The run fails if a claim of docs/atlas.md does not hold, or a result is not the lock's.
# In a fresh clone the store is empty, so this computes all that an audit would.
export FLOW_MIRROR="$FLOW_SHARED/data/gutenberg"
test -d "$FLOW_MIRROR"
bin/flow run pipelines/atlas.hcl --locked

report=$(bin/flow run pipelines/atlas.hcl --json)
if grep -E '"ran": ?[1-9]' <<<"$report"; then
	echo "A second run ran tasks." >&2
	exit 1
fi
grep -q 'module.claims.no_families' <<<"$report"
for rater in suspense composite; do
	test "$(grep -c '^[^,]*,3,[123],' "pipelines/out/atlas/clusters-$rater/members.csv")" = 92
done
