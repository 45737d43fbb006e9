openapi: 3.0.3
info:
  title: Wallet API, debits and credits
  version: "1"
  description: >
    What SafeLedger needs of a wallet to pay by direct debit, under contracts V1-V6 and A4.
    Callers ignore unknown fields in replies. To them, any reply not listed here means
    that the request may or may not have taken effect.
paths:
  /v1/accounts/{accountNo}:
    parameters:
      - $ref: "#/components/parameters/AccountNo"
      - $ref: "#/components/parameters/Deadline"
    get:
      operationId: getAccount
      summary: Read a balance, for checks and never for a decision.
      responses:
        "200":
          description: The account, blocked or not.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Account"}
        "404": {$ref: "#/components/responses/AccountNotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/accounts/{accountNo}/debits:
    parameters:
      - $ref: "#/components/parameters/AccountNo"
      - $ref: "#/components/parameters/Deadline"
    post:
      operationId: debit
      summary: Check available funds and take the amount, in one step, once per reference.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Movement"}
      responses:
        "201":
          description: Posted.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Debit"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/AccountNotFound"}
        "409": {$ref: "#/components/responses/DebitConflict"}
        "422": {$ref: "#/components/responses/Mismatch"}
        "423": {$ref: "#/components/responses/Blocked"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
    get:
      operationId: findDebits
      summary: Find the debit with a reference. Captures do not show here.
      parameters:
        - $ref: "#/components/parameters/Reference"
      responses:
        "200":
          description: Also for an unknown or blocked account. Only an empty list means "not found".
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Debits"}
        "400": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/accounts/{accountNo}/credits:
    parameters:
      - $ref: "#/components/parameters/AccountNo"
      - $ref: "#/components/parameters/Deadline"
    post:
      operationId: credit
      summary: Add the amount, once per reference. It needs no earlier debit.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Movement"}
      responses:
        "201":
          description: Posted.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Credit"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/AccountNotFound"}
        "409": {$ref: "#/components/responses/CreditConflict"}
        "422": {$ref: "#/components/responses/Mismatch"}
        "423": {$ref: "#/components/responses/Blocked"}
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
    Debit:
      allOf:
        - $ref: "#/components/schemas/Movement"
        - type: object
          required: [debitId]
          properties:
            debitId: {type: string, minLength: 1}
    Credit:
      allOf:
        - $ref: "#/components/schemas/Movement"
        - type: object
          required: [creditId]
          properties:
            creditId: {type: string, minLength: 1}
    Debits:
      type: object
      required: [items]
      properties:
        items:
          type: array
          items: {$ref: "#/components/schemas/Debit"}
    Account:
      type: object
      required: [balance, available, currency]
      properties:
        balance: {type: integer, format: int64, description: "Minor units, held amounts included."}
        available: {type: integer, format: int64, description: The balance less live holds.}
        currency: {$ref: "#/components/schemas/Currency"}
  responses:
    DebitConflict:
      description: Too little is available, or this very debit has posted already. Nothing moved.
      content:
        application/json:
          schema:
            type: object
            required: [code]
            properties:
              code: {type: string, enum: [INSUFFICIENT_FUNDS, DUPLICATE_REFERENCE]}
              debitId: {type: string, description: "The original, with every DUPLICATE_REFERENCE."}
    CreditConflict:
      description: This very credit has posted already. Nothing moved.
      content:
        application/json:
          schema:
            type: object
            required: [code]
            properties:
              code: {type: string, enum: [DUPLICATE_REFERENCE]}
              creditId: {type: string, description: "The original, with every DUPLICATE_REFERENCE."}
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
