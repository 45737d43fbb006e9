name: gate

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - run: .ci/run

  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - run: sudo apt-get update && make postgres-image
      - run: make gate
      - if: always()
        run: '[ ! -f out/gate/summary.md ] || cat out/gate/summary.md >>"$GITHUB_STEP_SUMMARY"'
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: gate, path: out/gate}
