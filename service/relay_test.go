package service_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"safeledger/internal/process"
	"safeledger/internal/testkit"
	"safeledger/service/ledger/ledgertest"
)

// reversedSales makes n payments and reverses each.
func reversedSales(in *instance, prefix string, n int) {
	for i := range n {
		key := prefix + strconv.Itoa(i)
		in.expect(in.pay(key, 1), "APPROVED")
		in.expect(in.reverse(key, key), "PENDING")
	}
}

func (s *shop) awaitDelivered(events int64) {
	s.t.Helper()
	testkit.Await(s.t, "delivery", func() bool { return s.Int(`SELECT count(*) FROM outbox WHERE delivered_at IS NOT NULL`) == events })
}

// checkOrder wants each payment's three events once each, in order.
func checkOrder(t *testing.T, payments int, events [][]byte) {
	t.Helper()
	types := map[string]string{}
	for _, raw := range events {
		var e struct{ Subject, Type string }
		testkit.Must(t, json.Unmarshal(raw, &e))
		types[e.Subject] += e.Type + " "
	}
	testkit.Equal(t, "payments", len(types), payments)
	for id, got := range types {
		testkit.Equal(t, id, got, "PaymentApproved PaymentReversalRequested PaymentReversed ")
	}
}

func TestJetStreamGetsEachEventOnceAndInOrderThroughAnOutage(t *testing.T) {
	program := testkit.Need(t, "nats-server")
	s := newShop(t)
	port, err := process.ReservePort(t.Context(), process.Loopback)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = port.Release() })
	dir := t.TempDir()
	log, err := process.OpenLog(dir, "nats")
	testkit.Must(t, err)
	defer log.Close()
	startNATS := func() (*process.Process, jetstream.JetStream) {
		server, err := process.Launch(log, program, nil, "-js", "-sd", dir, "-a", process.Loopback, "-p", strconv.Itoa(port.Number))
		testkit.Must(t, err)
		t.Cleanup(func() { _ = server.Stop() })
		var conn *nats.Conn
		testkit.Must(t, log.Explain(process.Await(t.Context(), server.Done(), func(context.Context) (err error) {
			conn, err = nats.Connect(port.Addr, nats.NoReconnect())
			return err
		})))
		t.Cleanup(conn.Close)
		js, err := jetstream.New(conn)
		testkit.Must(t, err)
		return server, js
	}
	server, js := startNATS()
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "EVENTS", Subjects: []string{"pay.events"}})
	testkit.Must(t, err)
	s.wiring.OutboxURL = "nats://" + port.Addr + "/pay.events"
	one, two := s.start(""), s.start("")
	reversedSales(one, "before", 5)
	s.awaitDelivered(15)
	s.Exec(`UPDATE outbox SET delivered_at = NULL`) // as if the relay had died before it could mark them
	s.awaitDelivered(15)

	testkit.Must(t, server.Signal(syscall.SIGINT))
	receive(t, server.Done())
	reversedSales(two, "during", 5)
	s.await(10, `state = 'REVERSED'`)
	s.awaitDelivered(15)
	_, js = startNATS()
	s.awaitDelivered(30)

	stream, err := js.Stream(t.Context(), "EVENTS")
	testkit.Must(t, err)
	var events [][]byte
	for seq := range stream.CachedInfo().State.Msgs {
		message, err := stream.GetMsg(t.Context(), seq+1)
		testkit.Must(t, err)
		events = append(events, message.Data)
	}
	checkOrder(t, 10, events)
}

func TestWebhooksAreSignedAndARefusedEventHoldsBackOnlyItsOwnPayment(t *testing.T) {
	s := newShop(t)
	const secret = "whsec_c2FmZWxlZGdlci10ZXN0LXNlY3JldC0wMTIzNDU2Nzg5"
	verifier, err := webhooks.NewWebhook(secret)
	testkit.Must(t, err)
	at := time.Date(2030, 1, 2, 3, 4, 5, 6000, time.UTC)
	s.Freeze(at)
	reversedSales(s.build(""), "k", 4)
	first := s.Load("k0").ID.String()
	var mu sync.Mutex
	var events [][]byte
	byID, refusing := map[string]string{}, true
	s.wiring.OutboxSecret = secret
	s.wiring.OutboxURL = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one fails its signature
		if err := verifier.Verify(body, r.Header); err != nil {
			t.Errorf("signature: %v", err)
		}
		mu.Lock()
		defer mu.Unlock()
		if id := r.Header.Get("Webhook-Id"); refusing && id == first+"_1" {
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		} else if byID[id] == "" {
			events, byID[id] = append(events, body), r.Header.Get("Content-Type")+" "+string(body)
		}
	}))
	s.start("")
	s.awaitDelivered(9)
	mu.Lock()
	checkOrder(t, 3, events)
	refusing = false
	mu.Unlock()
	s.Advance(time.Minute)
	s.awaitDelivered(12)
	mu.Lock()
	defer mu.Unlock()
	checkOrder(t, 4, events)
	testkit.Equal(t, "an event", byID[first+"_1"], fmt.Sprintf(`application/cloudevents+json; charset=utf-8 `+
		`{"specversion":"1.0","id":"%[1]s_1","source":"/safeledger","type":"PaymentApproved","subject":"%[1]s","time":"2030-01-02T03:04:05.000006Z",`+
		`"datacontenttype":"application/json","data":{"paymentId":"%[1]s","seq":1,"scope":"shop","idempotencyKey":"k0","accountNo":"A",`+
		`"amount":1,"currency":"EUR","mode":"DIRECT_DEBIT","from":"PENDING","to":"DEBITED","walletId":%[2]q}}`,
		first, s.Load("k0").WalletID))
}

func TestEventsThatCommitOutOfOrderAreAllDelivered(t *testing.T) {
	s := newShop(t)
	s.wiring.OutboxURL = serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	id := s.Live(ledgertest.Intent("k", "DIRECT_DEBIT")).ID
	other := s.Live(ledgertest.Intent("other", "DIRECT_DEBIT")).ID
	s.Freeze(time.Now())
	s.start("")
	publish := func(position int, payment any) pgx.Tx {
		tx, err := s.SQL.Begin(t.Context())
		testkit.Must(t, err)
		t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
		_, err = tx.Exec(t.Context(), `INSERT INTO outbox (payment_id, position, at, seq, type, from_state, to_state) OVERRIDING SYSTEM VALUE
			VALUES ($1, $2::int, now(), $2::int, 'PaymentApproved', '', '')`, payment, position)
		testkit.Must(t, err)
		return tx
	}
	late := publish(101, id)
	testkit.Must(t, publish(102, other).Commit(t.Context()))
	s.awaitDelivered(1)
	testkit.Must(t, late.Commit(t.Context()))
	testkit.Must(t, publish(103, id).Rollback(t.Context()))
	testkit.Must(t, publish(104, id).Commit(t.Context()))
	s.awaitDelivered(3)
	testkit.Equal(t, "delivered", s.Text(`SELECT string_agg(position::text, ' ' ORDER BY position) FROM outbox WHERE delivered_at IS NOT NULL`), "101 102 104")
}
