#!/usr/bin/env bash
# Real Pythons, R and PyTorch in the sandbox, and environments that the real uv and pixi build.
# pandas and R also read a result.
tools=$FLOW_CI_TOOLS/scripts
bash .ci/torch.sh &
torch=$!
[ -x "$tools/conda/bin/pixi" ] ||
	micromamba create -q -y -p "$tools/conda" -c conda-forge uv pixi r-base python=3.12 matplotlib-base
[ -x "$tools/readers/bin/Rscript" ] ||
	micromamba create -q -y --no-pyc -p "$tools/readers" -c conda-forge r-arrow python=3.12 pandas pyarrow-core
wait "$torch"
cd tests
"$FLOW_TESTS" -test.run '^TestInstalledSoftware$'
