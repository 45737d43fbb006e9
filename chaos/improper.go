package chaos

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// spoiler writes a request that must be refused. id is the sale's payment or, for the forms about a reversal, its reversal.
type spoiler func(d *draft, t *till, id string)

// These forms are sent only when there is something for them to act on.
const (
	revokedKey        = "revoked-key"
	strangersReversal = "stranger-reads-reversal"
	reusedReversalKey = "reversal-key-reused"
)

// stalledBody is the form of a request whose body stops coming for stallFor, and then breaks off.
const (
	stalledBody = "stalled-body"
	stallFor    = time.Second
)

// deleteInKey is the form of a key with the character DEL in it.
const deleteInKey = "delete-in-key"

// onlySimulated has the forms that get no reply over a real connection, or that net/http refuses to send.
var onlySimulated = map[string]bool{stalledBody: true, deleteInKey: true}

type stalledReader struct{}

func (stalledReader) Read([]byte) (int, error) {
	time.Sleep(stallFor)
	return 0, io.ErrUnexpectedEOF
}

// unknownID is a well-formed id that no payment has.
const unknownID = "00000000-0000-7000-8000-000000000000"

// improper has every form of request that must be refused. The judge knows the status that each must get.
var improper = map[string]spoiler{
	"no-credentials":    badSale(func(d *draft) { d.header.Del("Authorization") }),
	"wrong-credentials": badSale(func(d *draft) { d.header.Set("Authorization", "Bearer slk_guess") }),
	"no-key":            badSale(func(d *draft) { d.header.Del("Idempotency-Key") }),
	"two-keys":          badSale(func(d *draft) { d.header.Add("Idempotency-Key", "other") }),
	"empty-key":         badKey(`" "`),
	"long-key":          badKey(strings.Repeat("k", maxKeyLength+1)),
	"unprintable-key":   badKey("caf\u00e9"),
	deleteInKey:         badKey("a\x7fb"),
	"tab-in-key":        badKey("a\tb"),
	"key-quoted-twice":  badKey(`"\"k\""`),
	"not-json":          badSale(func(d *draft) { d.header.Set("Content-Type", "text/plain") }),
	"no-content-type":   badSale(func(d *draft) { d.header.Del("Content-Type") }),
	"cut-short":         badBody(`"}`, ""),
	stalledBody:         badSale(func(d *draft) { d.body, d.stalls = "{", true }),
	"zero-amount":       badBody("100", "0"),
	"negative-amount":   badBody("100", "-100"),
	"fractional-amount": badBody("100", "100.0"),
	"exponent-amount":   badBody("100", "1e2"),
	"text-amount":       badBody("100", `"1.00"`),
	"huge-amount":       badBody("100", strings.Repeat("9", 18)),
	"wrapping-amount":   badBody("100", "18446744073709551716"),
	"repeated-field":    badBody("}", `,"amount":200}`),
	"unknown-field":     badBody("}", `,"tip":1}`),
	"long-field":        badBody("}", `,"`+strings.Repeat("\u00e9", 2000)+`":1}`),
	"many-fields":       badBody("}", `,"a":1,"b":2,"b":3}`),
	"number-account":    badBody(`"A1"`, "1.5"),
	"bad-account":       badBody("A1", "../A1"),
	"old-currency":      badBody("EUR", "DEM"),
	"huge-body":         badSale(func(d *draft) { d.body = padded(d.body, maxRequestBody+1) }),
	"unknown-path":      badSale(func(d *draft) { d.path = "/v1/refunds" }),
	"wrong-method":      badSale(func(d *draft) { d.method = http.MethodPut }),

	"unknown-id":            func(d *draft, _ *till, _ string) { d.path = "/v1/payments/" + unknownID },
	"malformed-id":          func(d *draft, _ *till, _ string) { d.path = "/v1/payments/42" },
	"unknown-reversal":      func(d *draft, _ *till, _ string) { d.path = "/v1/reversals/" + unknownID },
	"malformed-reversal":    func(d *draft, _ *till, _ string) { d.path = "/v1/reversals/42" },
	"unknown-key":           func(d *draft, _ *till, _ string) { d.path, d.query = "/v1/payments", "idempotencyKey=improper" },
	"lookup-empty-key":      func(d *draft, _ *till, _ string) { d.path, d.query = "/v1/payments", "idempotencyKey=%20" },
	"reverse-unknown-id":    badReversal("improper", `{"paymentId":"`+unknownID+`"}`),
	"reverse-malformed-id":  badReversal("improper", `{"paymentId":"42"}`),
	"reverse-nothing":       badReversal("improper", `{}`),
	"reverse-both":          badReversal("improper", `{"paymentId":"ID","originalIdempotencyKey":"improper"}`),
	"reverse-empty-key":     badReversal("improper", `{"originalIdempotencyKey":" "}`),
	"reverse-under-bad-key": badReversal(`""`, `{"paymentId":"ID"}`),

	"stranger-reads":    asStranger(func(d *draft, _ *till, id string) { d.path = "/v1/payments/" + id }),
	"stranger-reverses": asStranger(badReversal("improper", `{"paymentId":"ID"}`)),
	strangersReversal:   asStranger(func(d *draft, _ *till, id string) { d.path = "/v1/reversals/" + id }),
	reusedReversalKey: func(d *draft, t *till, _ string) {
		if id := t.lastPaymentOfScope(); id != "" {
			d.post("/v1/reversals", t.record.Key, `{"paymentId":"`+id+`"}`)
			return
		}
		d.post("/v1/reversals", t.record.Key, `{"originalIdempotencyKey":`+strconv.Quote("other-"+strconv.Itoa(t.plan.number))+`}`)
	},
	revokedKey: func(d *draft, _ *till, _ string) {
		d.path = "/v1/payments/" + unknownID
		d.header.Set("Authorization", "Bearer "+tillKey(1))
	},
}

// alwaysImproper lists the forms that any decided sale can send.
var alwaysImproper = slices.DeleteFunc(slices.Sorted(maps.Keys(improper)), func(form string) bool {
	return form == revokedKey || form == strangersReversal || form == reusedReversalKey
})

// badSale spoils a sale that would otherwise be valid.
func badSale(spoil func(*draft)) spoiler {
	return func(d *draft, _ *till, _ string) {
		d.post("/v1/payments", "improper", `{"accountNo":"A1","amount":100,"currency":"EUR"}`)
		spoil(d)
	}
}

func badKey(key string) spoiler {
	return badSale(func(d *draft) { d.header.Set("Idempotency-Key", key) })
}

func badBody(good, bad string) spoiler {
	return badSale(func(d *draft) { d.body = strings.Replace(d.body, good, bad, 1) })
}

// badReversal posts a body in which ID stands for the sale's payment.
func badReversal(key, body string) spoiler {
	return func(d *draft, _ *till, id string) {
		d.post("/v1/reversals", key, strings.Replace(body, `"ID"`, `"`+id+`"`, 1))
	}
}

func asStranger(write spoiler) spoiler {
	return func(d *draft, t *till, id string) {
		write(d, t, id)
		d.header.Set("Authorization", "Bearer "+strangerKey)
	}
}
