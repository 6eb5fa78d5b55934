# A CPU job in four shards and a GPU job, merged. Save it as .gitlab-ci.yml; the runners have opspec
# installed.
stages: [test, report]

.reporting:
  stage: test
  artifacts: {when: always, paths: [parts]}

cpu:
  extends: .reporting
  parallel: 4
  script:
    # With a GPU plug-in, add --plugin card.cu to both jobs, and --optional card to this one.
    - opspec run specs --device cpu --shard "$CI_NODE_INDEX/4" --json "parts/cpu-$CI_NODE_INDEX.json"

gpu:
  extends: .reporting
  tags: [gpu]
  script:
    - opspec run specs --device gpu --json parts/gpu.json

verdict:
  stage: report
  when: always
  script:
    - opspec merge parts/cpu-*.json parts/gpu.json --require cpu,cuda --junit junit.xml --junit-level case
  artifacts:
    when: always
    reports: {junit: junit.xml}
