# One run in four shards, merged. Save it in .github/workflows; the runners have opspec installed.
name: kernels in shards
on: [push, pull_request]

jobs:
  shard:
    runs-on: [self-hosted, linux]
    strategy:
      fail-fast: false
      matrix: {shard: [1, 2, 3, 4]}
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
      # Add your --plugin here. The merge then fails if no shard has checked it.
      - run: opspec run specs --shard "$SHARD/4" --json "shards/$SHARD.json"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: "shard-${{ matrix.shard }}", path: shards}

  verdict:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: [self-hosted, linux]
    steps:
      # A runner keeps its folder, and an old report must not stand in for a missing one.
      - run: rm -rf shards
      - uses: actions/download-artifact@v4
        with: {pattern: shard-*, merge-multiple: true, path: shards}
      - run: opspec merge shards/*.json --require cpu --markdown "$GITHUB_STEP_SUMMARY"
