name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  search:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - run: make build
      # The run's id is fresh each night, the same for every shard, and the same on a re-run.
      - run: bin/ledgerlab search --seed ${{ github.run_id }} --for 20m --shard ${{ matrix.shard }}/${{ strategy.job-total }} --out out/search
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: search-${{ matrix.shard }}
          path: out/search
  sweeps:
    runs-on: ubuntu-24.04
    timeout-minutes: 70
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - run: go test ./chaos/sim -run 'TestNoHoldExpiresWhile|TestOneBrokenOp' -full-sweeps -timeout 1h
  properties:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - run: make test ARGS=-rapid.seed=${{ github.run_id }}
  newest-go:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version: stable}
      - run: go vet ./...
