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
      - run: make covered
      # The run's id is fresh each night, the same for every shard, and the same on a re-run.
      - run: bin/ledgerlab-covered search --seed ${{ github.run_id }} --for 20m --shard ${{ matrix.shard }}/${{ strategy.job-total }} --out out/search
        env:
          GOCOVERDIR: ${{ runner.temp }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: search-${{ matrix.shard }}
          path: out/search
          overwrite: true
  search-verdict:
    needs: search
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - run: make build covered
      # Some lines are reached only by named scenarios. The merge judges these runs too, so a failure here does not end the job.
      - run: |
          bin/ledgerlab-covered run --out out/parts/catalogue || true
          bin/ledgerlab-covered run scenarios/regressions/*.yaml --out out/parts/regressions || true
        env:
          GOCOVERDIR: ${{ runner.temp }}
      - uses: actions/download-artifact@v4
        with: {pattern: "search-[0-9]*", path: out/parts}
      - run: bin/ledgerlab merge out/parts/* --out out/merge
      - if: always()
        run: '[ ! -f out/merge/summary.md ] || cat out/merge/summary.md >>"$GITHUB_STEP_SUMMARY"'
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: search-verdict, path: out/merge, overwrite: true}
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
