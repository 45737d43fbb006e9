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

// River is tuned for a drain: by default it fetches only ten times a second.
const (
	riverPool    = 16
	riverWorkers = 500
	riverFetch   = 20 * time.Millisecond
)

// Kind makes a sale a River job.
func (sale) Kind() string { return "capture" }

func queueCaptures(ctx context.Context, n int) error {
	db, err := connect(ctx, 2, nil)
	if err != nil {
		return err
	}
	defer db.Close()
	rows, _ := db.Query(ctx, `INSERT INTO sale (id, amount, account, currency, phase)
		SELECT ('01' || lpad(to_hex(i), 30, '0'))::uuid, 1250, 'A' || mod(i, 10000), 'EUR', 'held' FROM generate_series(1, $1) AS i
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

// workCaptures runs until the process is killed.
func workCaptures(ctx context.Context, w *wallet) error {
	db, err := connect(ctx, riverPool, map[string]string{"plan_cache_mode": "force_generic_plan"})
	if err != nil {
		return err
	}
	config := river.Config{Workers: river.NewWorkers(), Logger: slog.Default(), FetchPollInterval: riverFetch, FetchCooldown: riverFetch}
	config.Queues = map[string]river.QueueConfig{"default": {MaxWorkers: riverWorkers}}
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

// capture commits the payment, its event and the job's end together, as the service does.
func capture(ctx context.Context, db *pgxpool.Pool, w *wallet, job *river.Job[sale]) error {
	hold, err := w.post("/v2/holds/H"+job.Args.ID+"/capture", []byte("{}"))
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `WITH told AS (INSERT INTO event (sale, kind, body) VALUES ($1, 'captured', $2))
			UPDATE sale SET phase = 'paid', changed = now(), movement = $3 WHERE id = $1`,
			[16]byte(uuid.MustParse(job.Args.ID)), job.EncodedArgs, hold)
		if err == nil {
			_, err = river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
		}
		return err
	})
}
