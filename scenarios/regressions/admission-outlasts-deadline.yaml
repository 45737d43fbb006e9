# Shrunk by the search from a bug that it found.
name: admission-outlasts-deadline
about: An impatient till is owed a permit that does not come in time. It is answered within its own deadline.
seed: 192289088330540
duration: 9s
tills: {scopes: 3}
service: {max-in-flight: 4}
sales:
  - {at: 8.22s, amount: 2147483648}
  - {at: 8.325s, amount: 2000, deadline: 300ms, scope: 2}
  - {at: 8.225109222s, amount: 1146}
  - {at: 8.287967096s, amount: 1436, scope: 2}
  - {at: 8.312995783s, amount: 1781, scope: 3}
faults:
  - {at: 8s, for: 3s, fault: wallet.latency, delay: 450ms}
