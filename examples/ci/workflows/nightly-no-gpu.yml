# A nightly check of every case, on ordinary runners. AMD's code runs on the emulator, and nothing is timed.
# Copy this to .github/workflows/, and replace OWNER with the place where you get kernelgate.
name: Kernels, nightly with no GPU

on:
  schedule:
    - cron: "43 1 * * *"
  workflow_dispatch:

permissions: {}
concurrency: kernelgate-nightly

jobs:
  emulate:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
      - uses: OWNER/kernelgate@v1
        with:
          job: nightly
          setup: hip
          options: --plugin sim --plugin emu --level full
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: results
          path: kernelgate-results
          overwrite: true

  # A job of its own, so that the one which runs kernels cannot write to the repository.
  publish:
    needs: emulate
    if: always()
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with:
          name: results
          path: kernelgate-results
      - uses: OWNER/kernelgate@v1
        with:
          job: publish
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: kernelgate-site
          overwrite: true
