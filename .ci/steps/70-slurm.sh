#!/usr/bin/env bash
# A real Slurm, with a cancelled job, a killed coordinator and a job that runs out of memory.
if ! command -v slurmctld >/dev/null || ! command -v ip >/dev/null; then
	apt-get update -q
	DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends slurmctld slurmd slurm-client munge iproute2
fi
go test -c -tags services -o "$FLOW_CI_TOOLS/tests.test" ./tests
cd tests
bash ../.ci/slurm.sh "$FLOW_CI_TOOLS/tests.test" -test.run '^TestSlurm$' -test.parallel 3 -test.timeout 5m
