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

const (
	// pipelinedPoolSize is large enough for PostgreSQL to flush many commits at once.
	pipelinedPoolSize = 32
	maxRequestBytes   = 16 << 10
)

// pipelinedServer takes a payment in three steps: it commits the request, debits the wallet, and
// commits the answer. Each transaction is one pgx batch of prepared statements, so it takes one
// round trip.
type pipelinedServer struct {
	db     *pgxpool.Pool
	wallet *walletClient
}

// servePayments serves the till API until the process is killed.
func servePayments(ctx context.Context, addr string, w *walletClient) error {
	db, err := connect(ctx, pipelinedPoolSize, nil)
	if err != nil {
		return err
	}
	return http.ListenAndServe(addr, pipelinedServer{db, w})
}

func (p pipelinedServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var s sale
	key := r.Header.Get("Idempotency-Key")
	text, err := io.ReadAll(io.LimitReader(r.Body, maxRequestBytes))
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

func (p pipelinedServer) pay(ctx context.Context, key string, digest []byte, s sale) (status int, answer []byte, err error) {
	paymentID := uuid.Must(uuid.NewV7())
	id := [16]byte(paymentID) // pgx sends an array in binary, but would send a uuid.UUID as text.
	s.ID = paymentID.String()

	var intent, outcome pgx.Batch
	intent.Queue(`INSERT INTO request (shop, key, digest, sale) VALUES ('bench', $1, $2, $3)`, key, digest, id)
	intent.Queue(`INSERT INTO sale (id, amount, account, currency, phase) VALUES ($1, $2, $3, $4, 'open')`, id, s.Amount, s.Account, s.Currency)
	if err := p.db.SendBatch(ctx, &intent).Close(); err != nil {
		if pgErr := new(pgconn.PgError); errors.As(err, &pgErr) && pgErr.ConstraintName == "request_pkey" {
			return p.answerRepeat(ctx, key, digest)
		}
		return 0, nil, err
	}

	debitID, err := p.wallet.post("/v1/accounts/"+s.Account+"/debits",
		fmt.Appendf(nil, `{"reference":%q,"amount":%d,"currency":%q}`, s.ID, s.Amount, s.Currency))
	if err != nil {
		return 0, nil, err
	}

	answer = fmt.Appendf(nil, `{"paymentId":%q,"status":"APPROVED"}`, s.ID)
	event, _ := json.Marshal(s)
	outcome.Queue(`UPDATE sale SET phase = 'paid', changed = now(), movement = $1 WHERE id = $2`, debitID, id)
	outcome.Queue(`UPDATE request SET answer = $1 WHERE (shop, key) = ('bench', $2)`, answer, key)
	outcome.Queue(`INSERT INTO event (sale, kind, body) VALUES ($1, 'approved', $2)`, id, event)
	return http.StatusCreated, answer, p.db.SendBatch(ctx, &outcome).Close()
}

// answerRepeat answers a request whose key is already stored. It returns the stored answer, or
// 422 if the first request had another body, or 409 if the first request has no answer yet.
func (p pipelinedServer) answerRepeat(ctx context.Context, key string, digest []byte) (status int, answer []byte, err error) {
	var firstDigest []byte
	err = p.db.QueryRow(ctx, `SELECT digest, answer FROM request WHERE (shop, key) = ('bench', $1)`, key).Scan(&firstDigest, &answer)
	if !bytes.Equal(firstDigest, digest) {
		return http.StatusUnprocessableEntity, nil, err
	}
	if answer == nil {
		return http.StatusConflict, nil, err
	}
	return http.StatusCreated, answer, err
}
