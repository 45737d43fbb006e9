package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// pipelinedPool is large enough for PostgreSQL to flush many commits at once.
const pipelinedPool = 32

// pipelined commits the intent, debits, and commits the answer. Each commit is
// one pgx batch: one transaction in one round trip, on prepared statements.
type pipelined struct {
	db     *pgxpool.Pool
	wallet *wallet
}

func servePayments(ctx context.Context, addr string, w *wallet) error {
	db, err := connect(ctx, pipelinedPool, nil)
	if err != nil {
		return err
	}
	return http.ListenAndServe(addr, pipelined{db, w})
}

func (p pipelined) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var s sale
	key := r.Header.Get("Idempotency-Key")
	text, err := io.ReadAll(io.LimitReader(r.Body, 16<<10))
	if err != nil || json.Unmarshal(text, &s) != nil || key == "" || s.Amount < 1 {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	digest := sha256.Sum256(text)
	status, answer, err := p.pay(context.Background(), key, digest[:], s)
	if err != nil {
		status, answer = http.StatusInternalServerError, []byte(err.Error())
	}
	w.Header()["Content-Type"] = []string{"application/json"}
	w.WriteHeader(status)
	_, _ = w.Write(answer)
}

func (p pipelined) pay(ctx context.Context, key string, digest []byte, s sale) (status int, answer []byte, err error) {
	made := uuid.Must(uuid.NewV7())
	id := [16]byte(made) // sent in binary, where a uuid.UUID would go as text
	s.ID = made.String()

	var intent, outcome pgx.Batch
	intent.Queue(`INSERT INTO request (shop, key, digest, sale) VALUES ('bench', $1, $2, $3)`, key, digest, id)
	intent.Queue(`INSERT INTO sale (id, amount, account, currency, phase) VALUES ($1, $2, $3, $4, 'open')`, id, s.Amount, s.Account, s.Currency)
	if err := p.db.SendBatch(ctx, &intent).Close(); err != nil {
		if refusal := new(pgconn.PgError); errors.As(err, &refusal) && refusal.ConstraintName == "request_pkey" {
			return p.repeat(ctx, key, digest)
		}
		return 0, nil, err
	}

	debit, err := p.wallet.post("/v1/accounts/"+s.Account+"/debits",
		fmt.Appendf(nil, `{"reference":%q,"amount":%d,"currency":%q}`, s.ID, s.Amount, s.Currency))
	if err != nil {
		return 0, nil, err
	}

	answer = fmt.Appendf(nil, `{"paymentId":%q,"status":"APPROVED"}`, s.ID)
	event, _ := json.Marshal(s)
	outcome.Queue(`UPDATE sale SET phase = 'paid', changed = now(), movement = $1 WHERE id = $2`, debit, id)
	outcome.Queue(`UPDATE request SET answer = $1 WHERE (shop, key) = ('bench', $2)`, answer, key)
	outcome.Queue(`INSERT INTO event (sale, kind, body) VALUES ($1, 'approved', $2)`, id, event)
	return http.StatusCreated, answer, p.db.SendBatch(ctx, &outcome).Close()
}

func (p pipelined) repeat(ctx context.Context, key string, digest []byte) (status int, answer []byte, err error) {
	var first []byte
	err = p.db.QueryRow(ctx, `SELECT digest, answer FROM request WHERE (shop, key) = ('bench', $1)`, key).Scan(&first, &answer)
	if !bytes.Equal(first, digest) {
		return http.StatusUnprocessableEntity, nil, err
	}
	if answer == nil {
		return http.StatusConflict, nil, err
	}
	return http.StatusCreated, answer, err
}
