# A CPU job and a GPU job, merged. Save it in .github/workflows; the runners have opspec installed.
name: kernels
on: [push, pull_request]

jobs:
  cpu:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
      # With a GPU plug-in, add --plugin card.cu to both jobs, and --optional card to this one.
      - run: opspec run specs --device cpu --json cpu.json
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: report-cpu, path: cpu.json}

  gpu:
    runs-on: [self-hosted, linux, gpu]
    steps:
      - uses: actions/checkout@v4
      - run: opspec run specs --device gpu --json gpu.json
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: report-gpu, path: gpu.json}

  verdict:
    needs: [cpu, gpu]
    if: ${{ !cancelled() }}
    runs-on: [self-hosted, linux]
    steps:
      # A runner keeps its folder, and an old report must not stand in for a missing one.
      - run: rm -f cpu.json gpu.json
      - uses: actions/download-artifact@v4
        with: {pattern: report-*, merge-multiple: true}
      - run: opspec merge cpu.json gpu.json --require cpu,cuda --markdown "$GITHUB_STEP_SUMMARY"
