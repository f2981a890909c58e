#!/usr/bin/env bash
# A kind of stage in another Go module builds into a binary of its own, and runs.
cd tests
"$FLOW_TESTS" -test.run '^TestAKindInAnotherModuleBuildsAndRuns$'
