# Copy this to .github/workflows/, and replace OWNER with the place where you get kernelgate.
# To save its build, set the repository's variable KERNELGATE_WHEEL to the URL of a wheel.
name: Tests on the emulator

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Add what your tests import. The extensions of your setup.py need no installing.
      - run: pip install pytest 'torch==2.16.*'
      - uses: OWNER/kernelgate@v1
        with:
          job: pytest
          wheel: ${{ vars.KERNELGATE_WHEEL }}
          options: --kernelgate=emu-gfx942
          setup: hip # A library with only Triton's kernels can leave this out.
