package recovery_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/ledger/postgres"
	"safeledger/service/payment"
	"safeledger/service/recovery"
)

// approved is an event as the released version renders it, with no wallet id.
const approved = `{"specversion":"1.0","id":"019b7e2c-51a0-7c3e-9d41-6f0a2b8c7d15_1","source":"/safeledger","type":"PaymentApproved",` +
	`"time":"2030-01-02T03:04:05.000006Z","data":{"paymentId":"019b7e2c-51a0-7c3e-9d41-6f0a2b8c7d15","seq":1,"scope":"shop-12",` +
	`"idempotencyKey":"SECRET","accountNo":"SECRET","amount":2500,"currency":"EUR","mode":"DIRECT_DEBIT","from":"PENDING","to":"DEBITED"}}`

func readAll(text string) (events []ledger.Notice, _ error) {
	for n, err := range recovery.Read(iotest.HalfReader(strings.NewReader(text))) {
		if err != nil {
			return events, err
		}
		events = append(events, n)
	}
	return events, nil
}

func TestEventsAreReadHoweverTheFileWasSaved(t *testing.T) {
	var indented bytes.Buffer
	testkit.Must(t, json.Indent(&indented, []byte("["+approved+","+approved+"]"), "", "\t"))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(approved + "\r\n" + approved)
	testkit.Must(t, err)
	clean, err := readAll(approved)
	testkit.Must(t, err)
	testkit.Equal(t, "the sale", clean[0].Sale, payment.Sale{Account: "SECRET", Amount: 2500, Currency: "EUR"})
	for name, text := range map[string]string{
		"lines": approved + "\n" + approved + "\n", "no separator": approved + approved, "UTF-16": utf16, "an indented array": indented.String(),
		"a mark, CRLF and blank lines": "\uFEFF\r\n" + approved + "\r\n\r\n" + approved + "\r\n \r\n",
		"batches":                      " [" + approved + "]\n[]\n[" + approved + "]\n",
	} {
		events, err := readAll(text)
		if err != nil || len(events) != 2 || events[0] != clean[0] || events[1] != clean[0] {
			t.Errorf("%s: got %v and %v", name, events, err)
		}
	}
}

func TestABadEventIsNamedWithoutItsKeyOrAccount(t *testing.T) {
	with := func(old, bad string) string { return strings.Replace(approved, old, bad, 1) }
	for text, cause := range map[string]string{
		approved[:100]:                        "is cut short",
		"[":                                   "is cut short",
		"time,account,SECRET":                 "is not JSON",
		"]":                                   "is not JSON",
		`"SECRET"`:                            "is no JSON object",
		"{}":                                  "has no valid source",
		with("2500", `"2500"`):                "has a value of the wrong type in Data.Amount",
		with("2500", "0"):                     "has no valid data.amount",
		with(`No":"SECRET`, `No":"SECRET/..`): "has no valid data.accountNo",
		with(`"DEBITED"`, `"REVERSED"`):       "has no valid type, data.from and data.to",
		with("SECRET", `SECRET\u0000`):        "has no valid data.idempotencyKey",
		with("SECRET", strings.Repeat("S", 3<<20)):                                           "is over 1 MiB",
		strings.NewReplacer("Approved", "Declined", "DEBITED", "DECLINED").Replace(approved): "has no valid data.declineReason",
	} {
		if _, err := readAll(approved + "\n" + text); err == nil || !strings.HasPrefix(err.Error(), "event number 2 "+cause) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%.60s: got %v, want %q", text, err, cause)
		}
	}
}

func TestOnlyAReversalThatMayHaveClosedOnAbsenceIsAudited(t *testing.T) {
	events, err := readAll(approved)
	testkit.Must(t, err)
	for reason, queue := range map[payment.Reason]payment.Queue{"": payment.NoQueue, payment.WalletTimeout: payment.QueueAudit} {
		last := events[0] // The events before it are missing.
		last.Seq, last.Type, last.From, last.To, last.Reason = 3, payment.EventReversed, payment.ReversalPending, payment.Reversed, reason
		made, err := recovery.Rules{}.Rebuild(postgres.Received{Events: []ledger.Notice{last}})
		testkit.Must(t, err)
		testkit.Equal(t, "rebuilt", [4]any{made.State, made.Payment.Events, made.Closures, made.Queue}, [4]any{payment.Reversed, int32(3), int32(1), queue})
	}
}

// Whatever is accepted must not depend on how the file is cut into reads, and must rebuild a payment or be refused.
func FuzzRead(f *testing.F) {
	reversed := strings.NewReplacer(`"seq":1`, `"seq":2`, "PaymentApproved", "PaymentReversalRequested", "DEBITED", "REVERSAL_PENDING", "PENDING", "DEBITED")
	for _, text := range []string{approved, "\uFEFF[" + approved + ",\r\n" + reversed.Replace(approved) + "]", `{"specversion":"1.0","source":"/other","data":7}`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var whole []ledger.Notice
		for n, err := range recovery.Read(strings.NewReader(text)) {
			if err != nil {
				break
			}
			whole = append(whole, n)
		}
		inHalves, _ := readAll(text) // Most inputs are refused at some point, which is right.
		testkit.Equal(t, "events when read in halves", fmt.Sprint(inHalves), fmt.Sprint(whole))
		if len(whole) == 0 {
			return
		}
		slices.SortStableFunc(whole, func(a, b ledger.Notice) int { return cmp.Compare(a.Seq, b.Seq) })
		if made, err := (recovery.Rules{}).Rebuild(postgres.Received{Events: whole}); err == nil && (made.Amount < 1 || made.State == payment.Pending) {
			t.Fatalf("rebuilt %+v", made)
		}
	})
}
