# Code that no simulated scenario could ever run, and why. Code that a scenario could reach, if the
# generator drew it, does not belong here. docs/release-gate.md describes the fields.
exempt:
  # Real sockets.
  - {file: service/outbox/jetstream.go, why: The NATS client opens its own sockets.}
  - {file: service/resilience/sender.go, why: The simulator replaces this transport with its own.}

  - {file: service/api/problem.go, function: ProblemCodes, why: "Only the real server calls it, to start its metrics at zero."}

  # Defensive branches.
  - {file: service/payment/machine.go, function: Change.Check, code: ErrIllegalChange, why: &bug "Only a bug asks for an edge that the state machine lacks."}
  - {file: service/payment/machine.go, function: eventOf, code: 'return ""', why: *bug}
  - {file: service/api/server.go, function: API.Handler, code: "return nil, err", why: The generated server's constructor never fails.}
  - {file: service/outbox/webhook.go, function: webhook.Publish, code: "if err != nil { return err }", why: Signing never fails.}
  - {file: service/resilience/endpoint.go, function: Endpoint.Request, code: r.Header == nil, why: ParseEndpoint gives every endpoint a header.}
  - {file: service/resilience/bulkhead.go, function: Bulkhead.Acquire, code: at < 0, why: "The permit must come at the very instant of the timeout, and the simulator gives each call an instant of its own."}
  - {file: service/resilience/dependency.go, function: Dependency.attempt, code: timeout == 0, why: "The process must freeze while it waits for a permit, and the simulator freezes it only at a call."}
  - {file: service/api/problem.go, function: refusal.Error, why: "It makes a refusal an error, and the till is shown its fields instead."}
  - {file: service/authorize/pay.go, function: Authorizer.Pay, code: free again, why: "The database must lose a commit that it has shown, and no world does that."}
  - {file: service/outbox/round.go, function: printable, code: "return ' '", why: Only a real server's own words can hold a control character.}

  - {file: service/payment/operate.go, function: Payment.AuditAgain, why: "Only `reconcile refund` asks for it, and the simulator reads no statement."}

  # Only a real world can restore a ledger.
  - {file: service/followup/work.go, function: item.capture, code: hold, why: "Only a payment that `recover import` has rebuilt from an earlier release's events lacks its hold's id."}
