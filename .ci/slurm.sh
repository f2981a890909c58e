#!/usr/bin/env bash
# Runs a command beside a one-node Slurm of its own, in namespaces that end with it. It needs root, and
# Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
set -euo pipefail
if [ -z "${SLURM_INSIDE:-}" ]; then
	exec env SLURM_INSIDE=1 unshare --net --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi

# Slurm resolves no name on a machine that has only a loopback address.
ip link set lo up
ip link add near type veth peer name far
ip address add 10.213.0.1/24 dev near
ip link set near up
ip link set far up

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
chmod 755 "$dir"
mkdir "$dir/state" "$dir/spool"
head -c 1024 /dev/urandom >"$dir/munge.key"
chmod 600 "$dir/munge.key"
munged --force --key-file="$dir/munge.key" --socket="$dir/munge" --pid-file="$dir/munge.pid" --log-file="$dir/munge.log" --seed-file="$dir/munge.seed"

export SLURM_CONF=$dir/slurm.conf
host=$(hostname -s)
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$dir/munge
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=900
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=1
JobAcctGatherParams=OverMemoryKill
MaxArraySize=4
KillWait=5
NodeName=$host NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000
PartitionName=main Nodes=ALL Default=YES State=UP
END
slurmctld
slurmd
for _ in $(seq 100); do
	[ "$(sinfo --noheader --format=%T 2>/dev/null)" = idle ] && break
	sleep 0.3
done
sinfo --noheader --format=%T | grep -qx idle || { tail "$dir"/*.log; exit 1; }
"$@"
