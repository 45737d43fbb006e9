seed: 7
accounts:
    - number: A
      currency: EUR
      balance: 50000
    - number: B
      currency: JPY
      balance: 200
      blocked: true
blocked:
    - A
abandon: true
latency: 5ms
auth-header: 'X-Key: example'
legacy: {rate: 5, top-ups: 1, min: 100, max: 5000}
faults:
    - id: 0
      fault: wallet.late-landing
      share: 0.3
      operation: debit
      delay: 25s
    - id: 1
      fault: wallet.lose-reply
      share: 0
