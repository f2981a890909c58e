#!/usr/bin/env bash
# Local models: the NEON kernels under emulation, real weights against Hugging Face's numbers, and the example.
if ! command -v qemu-aarch64 >/dev/null; then
	apt-get update -qq
	apt-get install -y -qq --no-install-recommends qemu-user
fi
FLOW_KERNELS=neon GOARCH=arm64 go test -exec qemu-aarch64 ./internal/neural/kernel
GOARCH=arm64 go test -exec qemu-aarch64 -run 'KernelSet.*/neon|SameBits' ./internal/neural

go test -tags services -count=1 -v ./tests/neural

make build
example=$(mktemp -d)
trap 'rm -rf "$example"' EXIT
mkdir "$example/texts"
cp "$FLOW_SHARED/examples/neural.hcl" "$example"
stories=(corpus/starter/*.txt)
cp "${stories[0]}" "$example/texts"
bin/flow run "$example/neural.hcl"
[[ $(wc -l <"$example/out/surprisal.csv") -eq 11 && $(wc -l <"$example/out/embeddings.jsonl") -eq 10 ]]
