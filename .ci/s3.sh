#!/usr/bin/env bash
# Runs a command beside an S3 server of its own (SeaweedFS's weed, from the PATH), in namespaces that end with it. It needs root.
set -euo pipefail
if [ -z "${S3_INSIDE:-}" ]; then
	exec env S3_INSIDE=1 unshare --net --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi
ip link set lo up
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
export AWS_ENDPOINT_URL_S3=http://127.0.0.1:8333 AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test-secret AWS_REGION=us-east-1
weed server -s3 -dir="$dir" -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none \
	-master.volumeSizeLimitMB=64 -volume.max=30 -s3.port.iceberg=0 >"$dir/log" 2>&1 &
for _ in $(seq 200); do
	if (: </dev/tcp/127.0.0.1/8333) 2>/dev/null; then
		"$@"
		exit
	fi
	sleep 0.3
done
tail "$dir/log"
exit 1
