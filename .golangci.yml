version: "2"

run:
  tests: true
  timeout: 10m

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - sloglint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB,*testing.B"}]
        - name: context-keys-type
        - name: error-return
        - name: error-strings
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnMethods]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
    depguard:
      rules:
        service-and-its-tests:
          files: ["${base-path}/service/**"]
          deny:
            - {pkg: safeledger/chaos, desc: "nothing under service imports the harness, tests included"}
        # Tests may cross the other lines: they bring the parts together.
        service:
          files: ["${base-path}/service/**", "${base-path}/cmd/safeledger/**", "!${base-path}/service/ledger/ledgertest/**", "!$test"]
          deny:
            - {pkg: safeledger/chaos, desc: the service imports nothing of the harness}
            - {pkg: safeledger/internal, desc: the service imports nothing of the harness}
            - {pkg: safeledger/invariants, desc: the service imports nothing of the harness}
            - {pkg: safeledger/reports, desc: the service imports nothing of the harness}
            - {pkg: safeledger/scenarios, desc: the service imports nothing of the harness}
            - {pkg: safeledger/walletsim, desc: the service imports nothing of the harness}
            - {pkg: safeledger/service/ledger/memory, desc: the service's binary has one store}
            - {pkg: safeledger/service/ledger/ledgertest, desc: it is for tests}
            - {pkg: github.com/Shopify/toxiproxy, desc: the service links none of the harness's libraries}
            - {pkg: github.com/anishathalye/porcupine, desc: the service links none of the harness's libraries}
            - {pkg: github.com/ory/dockertest, desc: the service links none of the harness's libraries}
            - {pkg: gonum.org, desc: the service links none of the harness's libraries}
            - {pkg: pgregory.net/rapid, desc: the service links none of the harness's libraries}
        plumbing:
          list-mode: lax
          files: ["${base-path}/internal/**", "!$test"]
          allow: [safeledger/internal]
          deny:
            - {pkg: safeledger, desc: internal is plumbing that knows nothing of payments}
        faults:
          files: ["${base-path}/scenarios/fault/**"]
          allow: [$gostd]
        independent:
          list-mode: lax
          files: ["${base-path}/walletsim/**", "${base-path}/cmd/walletsim/**", "${base-path}/invariants/**", "!$test"]
          allow: [safeledger/service/api/spec]
          deny:
            - {pkg: safeledger/service, desc: the wallet and the judge share only the API files with the service}
            - {pkg: safeledger/chaos, desc: "the runner uses the wallet and the judge, not the other way round"}
        scenarios:
          files: ["${base-path}/scenarios/**", "!$test"]
          deny:
            - {pkg: safeledger/chaos, desc: scenarios are data}
            - {pkg: safeledger/reports, desc: scenarios are data}
        rules:
          files: ["${base-path}/service/payment/**", "!$test"]
          deny:
            - {pkg: net, desc: the payment rules do no I/O}
            - {pkg: os, desc: the payment rules do no I/O}
            - {pkg: github.com/jackc, desc: the payment rules do no I/O}
  exclusions:
    presets: [std-error-handling]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
