#!/usr/bin/env bash
# A real Slurm, with a cancelled job, a killed coordinator and a job that runs out of memory.
cd tests
bash ../.ci/slurm.sh "$FLOW_TESTS" -test.run '^TestSlurm$' -test.parallel 3 -test.timeout 5m
