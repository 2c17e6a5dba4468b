# Copy this to .github/workflows/, and replace OWNER with the place where you get kernelgate.
# For timings, set the repository's variable KERNELGATE_GPU_RUNNER to the label of a runner with a GPU.
name: Kernels

on:
  pull_request:
    types: [opened, reopened, synchronize, labeled, unlabeled]

permissions:
  contents: read
concurrency:
  group: kernelgate-${{ github.ref }}
  cancel-in-progress: true

# A change that adds a waiver, a looser bound or a line that ROCm rejects waits until a maintainer adds this label.
# Only the run that adding it starts is approved, so a later push needs the label added again.
env:
  APPROVED: ${{ github.event.action == 'labeled' && github.event.label.name == 'kernelgate-approved' }}

jobs:
  # The source runs on the simulator, and AMD's machine code on the emulator.
  simulate:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/kernelgate@v1
        with:
          job: pr
          approved: ${{ env.APPROVED }}
          options: --plugin sim --plugin emu --sarif kernelgate.sarif
          setup: hip
          inspect: emu
      # This puts each finding at its line. A private repository may lack code scanning, which is no reason to fail.
      - if: always() && hashFiles('kernelgate.sarif') != ''
        continue-on-error: true
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: kernelgate.sarif

  # Only for branches of this repository: a fork's code must not run on your machines.
  time:
    if: vars.KERNELGATE_GPU_RUNNER != '' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, "${{ vars.KERNELGATE_GPU_RUNNER }}"]
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/kernelgate@v1
        with:
          job: pr
          approved: ${{ env.APPROVED }}
          options: --plugin ${{ vars.KERNELGATE_GPU_PLUGIN || 'cuda' }}
