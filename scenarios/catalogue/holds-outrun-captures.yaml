name: holds-outrun-captures
about: A slow wallet places holds five times as fast as the workers can capture them. None expires.
duration: 100s
worlds: [sim]
accounts: {count: 2000, balance: 200000}
traffic: {rate: 95}
service: {hold-ttl: 100s, backoff-max: 1s, reap-every: 5s}
switches: {rollout.hold-capture-percent: 100}
faults:
  - {for: 5m, fault: wallet.latency, delay: 400ms}
expect: {deadline-sli: 100%, approved: 99%, p99: 1s, drift: none, exercises: [holds-end]}
