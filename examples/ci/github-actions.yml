# Copy to .github/workflows/lock-search.yml. Point PROGRAM at a main package that
# calls lockbench.Main with your strategy, and STRATEGY at its name.
name: lock search
on: [push, pull_request]
env:
  PROGRAM: ./examples/mylock/cmd/lockbench
  STRATEGY: mylock
jobs:
  search:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - run: go build -o lockbench "$PROGRAM"
      - run: >-
          ./lockbench search --strategy "$STRATEGY" --budget 1000000
          --shard ${{ matrix.shard }}/${{ strategy.job-total }} --out shard
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard/results.json

  report:
    needs: search
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
      - run: go build -o lockbench "$PROGRAM"
      - run: ./lockbench report shard-*/results.json --format markdown >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: lockbench-report
          path: lockbench-out
