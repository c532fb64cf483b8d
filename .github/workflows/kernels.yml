# Builds kernels/ for every job of its matrix. No runner needs a GPU.
name: kernels

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.list.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
      - run: cargo build --release --locked --bin kernelwright
      - id: list
        run: |
          matrix=$(target/release/kernelwright matrix kernels --format github)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with:
          name: kernelwright
          path: target/release/kernelwright

  build:
    needs: plan
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: kernelwright
          path: ${{ runner.temp }}
      - name: Build
        env:
          JOB: ${{ matrix.name }}
          # No package manager has Huawei's toolkit, so that job runs only where the runner has it.
          ALLOW_MISSING: ${{ matrix.backend == 'ascend' && '--allow-missing' || '' }}
        run: |
          chmod +x "$RUNNER_TEMP/kernelwright"
          "$RUNNER_TEMP/kernelwright" matrix kernels --run --job "$JOB" --install --junit junit.xml ${ALLOW_MISSING:+"$ALLOW_MISSING"}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: junit-${{ matrix.name }}
          path: junit.xml
