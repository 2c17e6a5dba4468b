# Builds and tests this project against AMD's current ROCm. The runner has no GPU, so the HIP plugin is
# compiled for every default arch, and its kernels run on the emulator.
name: Current ROCm

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "43 4 * * 1"

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    container: rocm/dev-ubuntu-24.04:latest
    timeout-minutes: 120
    steps:
      - name: Install git, without which the checkout is no repository, and AMD's primitives
        run: apt-get update && apt-get install -y --no-install-recommends git hipcub-dev rocprim-dev
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: scripts/test --long --yes -DKERNELGATE_HIP=ON -DKERNELGATE_EMU=ON -DKERNELGATE_CUDA=OFF
      - run: build/bin/kernelgate inspect hip
