# Copy this to .gitlab-ci.yml. Set KERNELGATE_URL to the git URL of kernelgate, and add a pipeline schedule.
# The publish job needs KERNELGATE_PUSH_TOKEN: a protected, masked project token with write_repository.
variables:
  GIT_DEPTH: "0"

.kernelgate:
  variables:
    CCACHE_DIR: $CI_PROJECT_DIR/.cache/ccache
  cache:
    key: kernelgate-$CI_JOB_NAME_SLUG
    paths: [.cache/ccache]
  before_script:
    - tool=$CI_PROJECT_DIR.tmp/kernelgate
    - rm -rf "$tool" && git clone --depth 1 "$KERNELGATE_URL" "$tool"
    - PATH=$("$tool/scripts/ci/setup" ${SETUP:+"$SETUP"}):$PATH

# The source runs on the simulator, and AMD's machine code on the emulator.
simulate:
  extends: .kernelgate
  image: buildpack-deps:bookworm-scm
  rules:
    # A change that adds a waiver, a looser bound or a line that ROCm rejects waits for this label from a maintainer.
    # Run the pipeline again after adding it, and remove it when more is pushed.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_LABELS =~ /(^|,)kernelgate-approved(,|$)/
      variables:
        KERNELGATE_APPROVED: "true"
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    SETUP: hip
    KERNELGATE_BASE: $CI_MERGE_REQUEST_DIFF_BASE_SHA
    KERNELGATE_OPTIONS: --plugin sim --plugin emu --junit kernelgate.xml
    KERNELGATE_INSPECT: emu
    KERNELGATE_SUMMARY: kernelgate.md
  script:
    - '"$tool/scripts/ci/job" pr'
  artifacts:
    when: always
    paths: [kernelgate.md]
    reports:
      junit: kernelgate.xml

nightly:
  extends: .kernelgate
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  parallel:
    matrix:
      - { PLUGIN: cuda, RUNNER: nvidia }
      - { PLUGIN: hip, RUNNER: amd }
  tags: [$RUNNER]
  variables:
    KERNELGATE_OPTIONS: --plugin $PLUGIN
  script:
    - '"$tool/scripts/ci/job" nightly'
  artifacts:
    when: always
    paths: [kernelgate-results]

# This one needs no GPU, and times nothing. If you have no runner with a GPU, remove the job above.
nightly-no-gpu:
  extends: .kernelgate
  image: buildpack-deps:bookworm-scm
  timeout: 3 hours
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  variables:
    SETUP: hip
    KERNELGATE_OPTIONS: --plugin sim --plugin emu --level full
  script:
    - '"$tool/scripts/ci/job" nightly'
  artifacts:
    when: always
    paths: [kernelgate-results]

publish:
  extends: .kernelgate
  image: buildpack-deps:bookworm-scm
  stage: deploy
  resource_group: kernelgate-results
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  variables:
    KERNELGATE_SITE: public
  script:
    - git remote set-url --push origin "https://kernelgate:$KERNELGATE_PUSH_TOKEN@$CI_SERVER_FQDN/$CI_PROJECT_PATH.git"
    - '"$tool/scripts/ci/job" publish'
  artifacts:
    when: always
    paths: [public]

# A job of its own, because GitLab deploys Pages only from a job that passed.
pages:
  stage: deploy
  needs: [publish]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  script:
    - test -f public/index.html
  artifacts:
    paths: [public]
