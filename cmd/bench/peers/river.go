package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

// These settings let River work off a backlog quickly. By default it fetches jobs only ten times
// a second.
const (
	riverPoolSize      = 16
	riverWorkers       = 500
	riverFetchInterval = 20 * time.Millisecond
)

// Kind implements river.JobArgs, so that a sale can be the arguments of a job.
func (sale) Kind() string { return "capture" }

// queueCaptures stores n held sales, and a capture job for each. Their ids start with 01, so
// that they differ from those of the settled sales.
func queueCaptures(ctx context.Context, n int) error {
	db, err := connect(ctx, setupPoolSize, nil)
	if err != nil {
		return err
	}
	defer db.Close()
	rows, _ := db.Query(ctx, `INSERT INTO sale (id, amount, account, currency, phase)
		SELECT ('01' || lpad(to_hex(i), 30, '0'))::uuid, `+sampleSaleValues+`, 'held' FROM generate_series(1, $1) AS i
		RETURNING id::text, account, amount, currency`, n)
	held, err := pgx.CollectRows(rows, pgx.RowToStructByPos[sale])
	if err != nil {
		return err
	}
	jobs := make([]river.InsertManyParams, len(held))
	for i, s := range held {
		jobs[i].Args = s
	}
	queue, err := river.NewClient(riverpgxv5.New(db), &river.Config{})
	if err == nil {
		_, err = queue.InsertManyFast(ctx, jobs)
	}
	return err
}

// workCaptures works off the capture jobs until the process is killed.
func workCaptures(ctx context.Context, w *walletClient) error {
	db, err := connect(ctx, riverPoolSize, map[string]string{"plan_cache_mode": "force_generic_plan"})
	if err != nil {
		return err
	}
	config := river.Config{
		Workers: river.NewWorkers(), Logger: slog.Default(),
		FetchPollInterval: riverFetchInterval, FetchCooldown: riverFetchInterval,
		Queues: map[string]river.QueueConfig{"default": {MaxWorkers: riverWorkers}},
	}
	river.AddWorker(config.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[sale]) error { return capture(ctx, db, w, job) }))
	queue, err := river.NewClient(riverpgxv5.New(db), &config)
	if err != nil {
		return err
	}
	if err := queue.Start(ctx); err != nil {
		return err
	}
	<-queue.Stopped()
	return nil
}

// capture captures a sale's hold at the wallet. It then updates the sale, adds its event and
// completes the job in one transaction, as the service does.
func capture(ctx context.Context, db *pgxpool.Pool, w *walletClient, job *river.Job[sale]) error {
	holdID, err := w.post("/v2/holds/H"+job.Args.ID+"/capture", []byte("{}"))
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `WITH new_event AS (INSERT INTO event (sale, kind, body) VALUES ($1, 'captured', $2))
			UPDATE sale SET phase = 'paid', changed = now(), movement = $3 WHERE id = $1`,
			[16]byte(uuid.MustParse(job.Args.ID)), job.EncodedArgs, holdID)
		if err == nil {
			_, err = river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
		}
		return err
	})
}
