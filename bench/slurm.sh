#!/usr/bin/env bash
# Runs 10,000 items locally and on Slurm, with a job cancelled and the coordinator killed, and then undisturbed.
# It compares the bytes, and gives the submissions and the coordinator's CPU time. With FLOW_MIRROR set
# to an absolute path, it then runs the Atlas against its lock. From the repository's root:
#     make build && .ci/slurm.sh bench/slurm.sh [ITEMS]
set -euo pipefail
repo=$PWD flow=$PWD/bin/flow items=${1:-10000}
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

# disturb LOG ARGUMENT... cancels a run's first job, kills the run, and runs it again to the end.
disturb() {
	local log=$1 job
	shift
	"$flow" "$@" >/dev/null 2>"$log" &
	until job=$(squeue --me --noheader --states=RUNNING --format=%i | head -n 1) && [ -n "$job" ]; do sleep 0.2; done
	sleep 2
	scancel "$job"
	sleep 2
	kill -KILL $!
	wait 2>/dev/null || true
	"$flow" "$@" 2>>"$log" | sed -n 1p
}

{ echo id,text; seq "$items" | awk '{ printf "%d,", $1; for (i = 0; i < 100; i++) printf "Word%d ", $1 * i; print "" }'; } >texts.csv
cat >flow.hcl <<'END'
corpus "texts" {
  table = "texts.csv"
  id    = "id"
  text  = "text"
}
stage "exec" "lower" {
  input   = corpus.texts
  command = ["tr", "A-Z", "a-z"]
  resources {}
}
stage "segment" "halves" {
  input = exec.lower
  bins  = 2
  resources {}
}
END
printf 'poll = "2s"\n' >profile.hcl
slurm=(run --executor slurm --profile profile.hcl --locked)

"$flow" run --store local >/dev/null 2>&1
"$flow" lock --store local >/dev/null

disturb disturbed.log "${slurm[@]}" --store disturbed
echo "With a cancelled job and a killed coordinator: the local run's bytes, in $(grep -c submitted disturbed.log) submissions."

TIMEFORMAT='%U %S'
{ time "$flow" "${slurm[@]}" --store calm 2>calm.log; } 2>cpu
awk -v tasks=$((2 * items)) -v submissions="$(grep -c submitted calm.log)" \
	'{ printf "Undisturbed: %d submissions; the coordinator took %.1f CPU-seconds, %.2f ms a task.\n", submissions, $1 + $2, 1000 * ($1 + $2) / tasks }' cpu

if [ -n "${FLOW_MIRROR:-}" ]; then
	cp -r "$repo/pipelines" "$repo/corpus" .
	echo 'stages = ["module.*"]' >>profile.hcl
	atlas=("${slurm[@]}" pipelines/atlas.hcl --store atlas)
	disturb atlas.log "${atlas[@]}"
	echo "The Atlas, disturbed in the same way: the lock's bytes, in $(grep -c submitted atlas.log) submissions."
fi
