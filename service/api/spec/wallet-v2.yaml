openapi: 3.0.3
info:
  title: Wallet API, holds
  version: "2"
  description: >
    What SafeLedger needs of a wallet to pay by hold and capture, under contracts H1-H5 and A4.
    Callers ignore unknown fields in replies. To them, any reply not listed here means
    that the request may or may not have taken effect.
paths:
  /v2/accounts/{accountNo}/holds:
    parameters:
      - $ref: "#/components/parameters/AccountNo"
      - $ref: "#/components/parameters/Deadline"
    post:
      operationId: hold
      summary: Check available funds and set the amount aside, in one step.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/HoldRequest"}
      responses:
        "201":
          description: Held, or the original reply to this key.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Hold"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/AccountNotFound"}
        "409": {$ref: "#/components/responses/InsufficientFunds"}
        "422": {$ref: "#/components/responses/Mismatch"}
        "423": {$ref: "#/components/responses/Blocked"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
    get:
      operationId: findHolds
      summary: Find the hold with a reference, with today's status.
      parameters:
        - $ref: "#/components/parameters/Reference"
      responses:
        "200":
          description: Also for an unknown or blocked account. Only an empty list means "not found".
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Holds"}
        "400": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v2/holds/{holdId}:
    parameters:
      - $ref: "#/components/parameters/HoldId"
      - $ref: "#/components/parameters/Deadline"
    get:
      operationId: getHold
      summary: Read a hold, with today's status.
      responses:
        "200":
          description: The hold.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Hold"}
        "404": {$ref: "#/components/responses/HoldNotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v2/holds/{holdId}/capture:
    parameters:
      - $ref: "#/components/parameters/HoldId"
      - $ref: "#/components/parameters/Deadline"
    post:
      operationId: capture
      summary: Take the whole amount of an active hold, even from a blocked account.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object}
      responses:
        "200":
          description: Captured, or the original reply to this key.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Hold"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/HoldNotFound"}
        "409": {$ref: "#/components/responses/HoldNotActive"}
        "422": {$ref: "#/components/responses/Mismatch"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v2/holds/{holdId}/release:
    parameters:
      - $ref: "#/components/parameters/HoldId"
      - $ref: "#/components/parameters/Deadline"
    post:
      operationId: release
      summary: Free the whole amount, even on a blocked account.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object}
      responses:
        "200":
          description: Released now, or released or expired before.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Hold"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/HoldNotFound"}
        "409": {$ref: "#/components/responses/HoldNotActive"}
        "422": {$ref: "#/components/responses/Mismatch"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
components:
  parameters:
    AccountNo:
      name: accountNo
      in: path
      required: true
      schema: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"}
    Reference:
      name: reference
      in: query
      required: true
      description: Matched whole and exactly, letter case included.
      schema: {$ref: "#/components/schemas/Reference"}
    Deadline:
      name: X-Deadline
      in: header
      description: When the caller stops waiting, in Unix seconds with three decimals. A wallet may ignore it.
      schema: {type: string}
    HoldId:
      name: holdId
      in: path
      required: true
      schema: {type: string, minLength: 1, maxLength: 255}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      required: true
      description: Only successes are stored under a key.
      schema: {type: string, minLength: 1, maxLength: 255}
  schemas:
    Reference: {type: string, minLength: 1, maxLength: 255, description: Chosen by the caller. Unique per account and operation.}
    Amount: {type: integer, format: int64, minimum: 1, maximum: 999999999999, description: Minor units.}
    Currency: {type: string, pattern: "^[A-Z]{3}$", description: ISO 4217.}
    Movement:
      type: object
      required: [reference, amount, currency]
      properties:
        reference: {$ref: "#/components/schemas/Reference"}
        amount: {$ref: "#/components/schemas/Amount"}
        currency: {$ref: "#/components/schemas/Currency"}
    HoldRequest:
      allOf:
        - $ref: "#/components/schemas/Movement"
        - type: object
          required: [ttlSeconds]
          properties:
            ttlSeconds: {type: integer, format: int64, minimum: 1, maximum: 31536000}
    Hold:
      allOf:
        - $ref: "#/components/schemas/Movement"
        - type: object
          required: [holdId, status, expiresAt]
          properties:
            holdId: {type: string, minLength: 1}
            status: {type: string, enum: [HELD, CAPTURED, RELEASED, EXPIRED]}
            expiresAt: {type: string, format: date-time}
    Holds:
      type: object
      required: [items]
      properties:
        items:
          type: array
          items: {$ref: "#/components/schemas/Hold"}
  responses:
    InsufficientFunds:
      description: Too little is available. Nothing moved.
      content:
        application/json:
          schema:
            type: object
            required: [code]
            properties:
              code: {type: string, enum: [INSUFFICIENT_FUNDS]}
    HoldNotActive:
      description: The hold has ended in another way. Nothing moved.
      content:
        application/json:
          schema:
            type: object
            required: [code]
            properties:
              code: {type: string, enum: [HOLD_NOT_ACTIVE]}
    HoldNotFound:
      description: No such hold.
      content:
        application/json:
          schema:
            type: object
            required: [code]
            properties:
              code: {type: string, enum: [HOLD_NOT_FOUND]}
    Invalid:
      description: The request is malformed. Nothing moved.
      content:
        application/json:
          schema:
            type: object
            required: [code]
            properties:
              code: {type: string, enum: [INVALID_REQUEST]}
              detail: {type: string}
    AccountNotFound:
      description: No such account. Nothing moved.
      content:
        application/json:
          schema:
            type: object
            required: [code]
            properties:
              code: {type: string, enum: [ACCOUNT_NOT_FOUND]}
    Mismatch:
      description: The reference or key was used with other content, or the currency is not the account's. Nothing moved.
      content:
        application/json:
          schema:
            type: object
            required: [code]
            properties:
              code: {type: string, enum: [REFERENCE_REUSED, CURRENCY_MISMATCH]}
    Blocked:
      description: The account is blocked. Nothing moved.
      content:
        application/json:
          schema:
            type: object
            required: [code]
            properties:
              code: {type: string, enum: [ACCOUNT_BLOCKED]}
    RateLimited:
      description: Too many requests. Nothing moved, and nothing will. The body, if any, is not read.
      headers:
        Retry-After: {schema: {type: string}, description: "How long to wait, in seconds or as an HTTP date."}
    Unavailable:
      description: The wallet itself turned the request away. Nothing moved, and nothing will.
      content:
        application/json:
          schema:
            type: object
            required: [code]
            properties:
              code: {type: string, enum: [UNAVAILABLE]}
