openapi: 3.0.3
info:
  title: SafeLedger till API
  version: "1"
  description: >-
    Takes money from wallet accounts. After a connection error, 409 or 503, repeat the same key on the
    next instance every 200 ms. At 3 s with no decision, reverse that key until the reversal is
    acknowledged. Between its tries, wait a tenth of the time since the first, from 200 ms up to a minute.
    Never take a new key first. Bodies over 16 KiB get 413; unknown or repeated fields get 400.
security:
  - tillKey: []
paths:
  /v1/payments:
    post:
      operationId: pay
      summary: Decide a sale, once per key.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
        - name: Request-Deadline-Ms
          in: header
          description: Milliseconds that the till will still wait. Anything but a number sets no deadline.
          schema: {type: string}
        - name: X-Deadline
          in: header
          description: The same as Unix seconds with three decimals. The earliest deadline wins.
          schema: {type: string}
        - name: traceparent
          in: header
          description: W3C trace context, passed on to the wallet with its tracestate header. A malformed one is dropped.
          schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Sale"}
      responses:
        "201":
          description: The decision, APPROVED or DECLINED. A replay has the same bytes.
          headers:
            Idempotent-Replayed: {schema: {type: boolean}, description: True on a replay.}
            Retry-After: {schema: {type: integer}, description: "On a retryable decline, seconds to wait before trying a new key."}
            Notified: {schema: {type: boolean}, description: "On the first answer to an approval, whether the notifier took it."}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Payment"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: findPayment
      summary: Today's status of the payment under a key.
      parameters:
        - name: idempotencyKey
          in: query
          required: true
          schema: {type: string}
      responses:
        "200": {$ref: "#/components/responses/Payment"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/payments/{paymentId}:
    get:
      operationId: getPayment
      summary: Today's status of a payment.
      parameters:
        - {name: paymentId, in: path, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Payment"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reversals:
    post:
      operationId: reverse
      summary: Undo a payment in any state, even one that has not arrived yet.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReversalTarget"}
      responses:
        "202":
          description: The reversal is stored and will be carried out. A replay has the same bytes.
          headers:
            Idempotent-Replayed: {schema: {type: boolean}, description: True on a replay.}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Reversal"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reversals/{reversalId}:
    get:
      operationId: getReversal
      summary: Today's status of a reversal.
      parameters:
        - {name: reversalId, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The reversal. COMPLETED stays COMPLETED.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Reversal"}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    tillKey:
      type: http
      scheme: bearer
      description: From `safeledger keys create`. Keys, payments and reversals are private to its scope.
  parameters:
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      required: true
      description: >-
        1 to 255 printable ASCII characters, bare or as a quoted string. It is never forgotten.
        Payments and reversals have separate keys.
      schema: {type: string}
  responses:
    Payment:
      description: The payment as it stands today.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Payment"}
    Problem:
      description: An RFC 9457 problem.
      headers:
        Retry-After: {schema: {type: integer}, description: "On 409 and 503, in seconds."}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
  schemas:
    Sale:
      type: object
      additionalProperties: false
      required: [accountNo, amount, currency]
      properties:
        accountNo: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._-]*$", maxLength: 64}
        amount: {type: integer, format: int64, minimum: 1, maximum: 999999999999, description: Minor units.}
        currency: {type: string, pattern: "^[A-Za-z]{3}$", description: "ISO 4217, in either case."}
    Payment:
      type: object
      required: [paymentId, status]
      properties:
        paymentId: {type: string, format: uuid}
        status: {type: string, enum: [APPROVED, DECLINED, REVERSAL_PENDING, REVERSED]}
        declineReason:
          type: string
          enum: [INSUFFICIENT_FUNDS, ACCOUNT_BLOCKED, ACCOUNT_NOT_FOUND, CURRENCY_MISMATCH, WALLET_REJECTED, FRAUD_REJECTED,
            REVERSED_BEFORE_AUTH, WALLET_UNAVAILABLE, WALLET_TIMEOUT, FRAUD_UNAVAILABLE, DEADLINE_EXCEEDED]
        retryable: {type: boolean, description: "On every decline, whether the sale may succeed under a new key."}
        standIn: {type: boolean, description: True if approved at our own risk while the wallet was unavailable.}
        amount: {type: integer, format: int64, description: "In a lookup only: the sale's minor units. A key that was reversed before any sale arrived has none."}
        currency: {type: string, description: "In a lookup only, beside the amount."}
        createdAt: {type: string, format: date-time, description: "In a lookup only: when the ledger took the key, in UTC."}
    ReversalTarget:
      type: object
      description: Exactly one of the two. A null is the same as a field that is left out.
      additionalProperties: false
      properties:
        originalIdempotencyKey: {type: string, nullable: true}
        paymentId: {type: string, nullable: true}
    Reversal:
      type: object
      required: [reversalId, status]
      properties:
        reversalId: {type: string, format: uuid}
        status: {type: string, enum: [PENDING, COMPLETED]}
    Problem:
      type: object
      required: [title, status, code, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        code:
          type: string
          enum: [BAD_REQUEST, UNAUTHORIZED, NOT_FOUND, METHOD_NOT_ALLOWED, IN_FLIGHT, TOO_LARGE, KEY_REUSED, OUTCOME_UNKNOWN, OVERLOADED]
        detail: {type: string}
