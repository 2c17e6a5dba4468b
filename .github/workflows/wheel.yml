# Builds the wheel, and tries it on a machine that has nothing else of kernelgate's.
name: Wheel

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  # The wheel needs a glibc as new as the one that it is built on, so this is the oldest system that builds it.
  build:
    runs-on: ubuntu-24.04
    container:
      image: mambaorg/micromamba:debian12-slim
      options: --user root
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: micromamba create --yes --prefix /opt/cuda --channel conda-forge 'cuda-nvcc=12.*' cuda-cudart-static
      - run: scripts/build-wheel --yes -DKERNELGATE_CUDA_ROOT=/opt/cuda
      - uses: actions/upload-artifact@v7
        with:
          name: wheel
          path: build/dist/*.whl
          if-no-files-found: error

  try:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          sparse-checkout: examples/triton
          sparse-checkout-cone-mode: false
      - uses: actions/download-artifact@v8
        with:
          name: wheel
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install ./kernelgate-*.whl pytest 'torch==2.16.*'
      - run: pytest --kernelgate=emu-sm_90,emu-gfx942 examples/triton
