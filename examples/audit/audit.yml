# Audits a paper's repository on every push. Save it there as .github/workflows/audit.yml.
# It needs no secret: replies from language models are replayed from the calls file.
name: Audit

on:
  push:
  pull_request:
  workflow_dispatch:

# The pipeline's exec commands run here, so the job may only read.
permissions:
  contents: read

env:
  PIPELINE: flow.hcl
  FLOW_REPOSITORY: https://github.com/flow/flow
  # A branch, tag or commit of flow. The lock's "flow" line names the commit that made it.
  FLOW_REVISION: main

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          lfs: true
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false

      - name: Install flow
        run: |
          git clone --quiet "$FLOW_REPOSITORY" "$RUNNER_TEMP/flow"
          cd "$RUNNER_TEMP/flow"
          git checkout --quiet "$FLOW_REVISION"
          CGO_ENABLED=0 GOBIN="$RUNNER_TEMP/bin" go install ./cmd/flow
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"

      # If the pipeline has scripts, install what they need here.

      - name: Recompute the results
        run: |
          status=0
          flow verify "$PIPELINE" --report "$RUNNER_TEMP/audit.html" | tee "$RUNNER_TEMP/audit.txt" || status=$?
          sed 's/^/    /' "$RUNNER_TEMP/audit.txt" >> "$GITHUB_STEP_SUMMARY"
          exit "$status"

      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: audit
          path: ${{ runner.temp }}/audit.html
