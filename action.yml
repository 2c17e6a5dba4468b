name: kernelgate
description: Check, tune and time GPU kernels, and fail on what broke or slowed

inputs:
  job:
    description: pytest, pr, nightly, publish, accept or retire. Empty only puts kernelgate on PATH.
    default: ""
  project:
    description: The folder of the kernels and their kernelgate.toml
    default: "."
  options:
    description: Further words for the job's command, split at spaces and not expanded
    default: ""
  base:
    description: The revision that pr compares with. By default, the first parent of the merge that is checked out.
    default: ${{ github.event.pull_request.base.sha }}
  approved:
    description: '"true" if a maintainer has approved the waivers, looser bounds and rejected lines that a pull request adds'
    default: "false"
  inspect:
    description: Backends to add to the --plugin options of pr and to inspect, such as "emu", "hip" or "emu cuda"
    default: ""
  results:
    description: The folder that nightly and pytest write and publish reads
    default: kernelgate-results
  site:
    description: The folder in which publish draws the report
    default: kernelgate-site
  branch:
    description: The branch that keeps the results
    default: kernelgate-results
  wheel:
    description: The path or URL of kernelgate's wheel. With none, kernelgate is built from the Action's own source.
    default: ""
  setup:
    description: Words for scripts/ci/setup, such as "hip" for the HIP compiler that the emulator needs, "--no-install" or CMake's -D options
    default: ""

runs:
  using: composite
  steps:
    # A runner of your own keeps its compiler cache between jobs.
    - if: runner.environment == 'github-hosted' && inputs.wheel == ''
      uses: actions/cache@v5
      with:
        path: ~/.cache/ccache
        key: kernelgate-${{ runner.arch }}-${{ github.job }}-${{ github.run_id }}
        restore-keys: kernelgate-${{ runner.arch }}-
    - name: Install kernelgate
      shell: bash
      env:
        KERNELGATE_BUILD_DIR: ${{ runner.temp }}/kernelgate-build
        KERNELGATE_WHEEL: ${{ inputs.wheel }}
        SETUP: ${{ inputs.setup }} ${{ (inputs.job == 'pytest' || contains(inputs.options, '--pytest')) && '--pip' || '' }}
      run: |
        read -r -d '' -a words <<<"$SETUP" || true
        "$GITHUB_ACTION_PATH/scripts/ci/setup" "${words[@]}" >>"$GITHUB_PATH"
    - name: Run the job
      if: inputs.job != ''
      shell: bash
      env:
        JOB: ${{ inputs.job }}
        KERNELGATE_PROJECT: ${{ inputs.project }}
        KERNELGATE_OPTIONS: ${{ inputs.options }}
        KERNELGATE_BASE: ${{ inputs.base }}
        KERNELGATE_APPROVED: ${{ inputs.approved }}
        KERNELGATE_INSPECT: ${{ inputs.inspect }}
        KERNELGATE_RESULTS: ${{ inputs.results }}
        KERNELGATE_SITE: ${{ inputs.site }}
        KERNELGATE_BRANCH: ${{ inputs.branch }}
      run: '"$GITHUB_ACTION_PATH/scripts/ci/job" "$JOB"'
