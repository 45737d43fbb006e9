# Shrunk by the search from the planted bug rejected-release-given-up.
name: capture-beats-release
about: A capture lands just before the release, which is refused. The money must go back by a credit.
seed: 124195357166533
duration: 9s
switches: {rollout.hold-capture-percent: 100}
sales:
  - {at: 8s, amount: 1000, reverse: 165ms}
faults:
  - {on: {sale: 1, call: capture}, fault: wallet.late-landing, delay: 273ms}
  - {on: {sale: 1, call: release}, fault: wallet.latency, delay: 340ms}
