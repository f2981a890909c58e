#!/usr/bin/env bash
# A small instruction model on a real llama.cpp, and an adapter for it from a real PyTorch.
llama=$FLOW_CI_TOOLS/llama
export FLOW_GGUF=$llama/SmolLM2-135M-Instruct-Q8_0.gguf FLOW_TORCH=$llama/torch/bin/python

{
	[ -x "$llama/env/bin/llama-server" ] || micromamba create -q -y -p "$llama/env" -c conda-forge 'llama.cpp=*=cpu*'
	# PyPI's PyTorch, which flow would install, brings several GB of CUDA.
	[ -x "$FLOW_TORCH" ] || micromamba create -q -y --no-pyc -p "$llama/torch" -c conda-forge python=3.12 'pytorch=*=cpu*' transformers peft
} &
server=$!
if [ ! -f "$FLOW_GGUF" ]; then
	python3 -m venv "$llama/venv"
	"$llama/venv/bin/pip" install -q --no-compile gguf huggingface_hub safetensors ml_dtypes
	"$llama/venv/bin/python" scripts/smollm_to_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct "$FLOW_GGUF.part"
	mv "$FLOW_GGUF.part" "$FLOW_GGUF"
fi
wait "$server"
cd tests
PATH=$PATH:$llama/env/bin "$FLOW_TESTS" -test.run '^TestLlama$'
