#!/usr/bin/env bash
# Local models: real weights against Hugging Face's numbers, the examples, and the NEON kernels under emulation.
work=$(mktemp -d)
trap 'wait; rm -rf "$work"' EXIT

# This half compiles while the other downloads.
(
	FLOW_KERNELS=neon GOARCH=arm64 go test -vet=off -exec qemu-aarch64 ./internal/neural/kernel
	GOARCH=arm64 go test -vet=off -exec qemu-aarch64 -run 'KernelSet.*/neon|SameBits' ./internal/neural
) &
neon=$!

go test -tags services -vet=off -count=1 -v ./tests/neural

mkdir "$work/texts"
cp "$FLOW_SHARED/examples/neural.hcl" "$work"
head -n 9 corpus/starter/the-far-buoy.txt >"$work/texts/story.txt"
bin/flow run "$work/neural.hcl"
test "$(wc -l <"$work/out/surprisal.csv")" = 11
test "$(wc -l <"$work/out/embeddings.jsonl")" = 10

mkdir "$work/documents"
cp "$FLOW_SHARED/examples/classify.hcl" "$work"
echo 'A wonderful, moving book.' >"$work/documents/good.txt"
echo '<p>A dull and tedious mess.</p>' >"$work/documents/bad.html"
bin/flow run "$work/classify.hcl"
grep -q 'label,p_negative,p_positive$' "$work/out/tone.csv"
grep -q '^bad,.*NEGATIVE,0\.99' "$work/out/tone.csv"
grep -q '^good,.*POSITIVE,.*,0\.99' "$work/out/tone.csv"
wait "$neon"
