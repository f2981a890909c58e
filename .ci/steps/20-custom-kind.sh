#!/usr/bin/env bash
# A kind of stage in another Go module builds into a binary of its own, and runs.
go test -tags services ./tests -run '^TestAKindInAnotherModuleBuildsAndRuns$'
