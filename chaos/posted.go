package chaos

import (
	"errors"
	"net/http"
	"strconv"
	"time"
	"unique"

	"github.com/go-faster/jx"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"safeledger/invariants/history"
	"safeledger/scenarios"
)

// sinkSecret is no secret, since only the harness's own sink trusts it.
const sinkSecret = "whsec_dGhlIGhhcm5lc3MncyBzaW5rIHRydXN0cyB0aGlzIGtleQ=="

var sinkVerifier, _ = webhooks.NewWebhook(sinkSecret) // The constant is valid base64.

// SecretOf is the value of --outbox-secret in a scenario. Events are signed in those whose tills have quirks.
func SecretOf(s *scenarios.Scenario) string {
	if s.Uses("sink") && s.Tills.Quirks {
		return sinkSecret
	}
	return ""
}

// posted is the fields of a sale or of a CloudEvent, as a neighbour receives them.
type posted struct {
	history.Delivery
	specVersion, id, source, subject, time, dataType string
}

// readPosted reads a request to a neighbour as a strict receiver would, and says what is wrong with it, if anything.
func readPosted(r *http.Request, body []byte, start time.Time, signed bool) (_ history.Delivery, flaw string) {
	var p posted
	if err := p.read(jx.DecodeBytes(body)); err != nil {
		return p.Delivery, "cannot be read (" + err.Error() + ")"
	}
	contentType := "application/json"
	if r.URL.Path == "/sink" {
		contentType, flaw = "application/cloudevents+json; charset=utf-8", p.checkEnvelope(r.Header, body, start, signed)
	}
	if r.Method != http.MethodPost || r.Header.Get("Content-Type") != contentType {
		flaw = "is no POST of " + contentType
	}
	return p.Delivery, flaw
}

func (p *posted) checkEnvelope(header http.Header, body []byte, start time.Time, signed bool) (flaw string) {
	at, err := time.Parse(time.RFC3339Nano, p.time)
	p.Body.Time = at.Sub(start.Round(0))
	switch {
	case err != nil || at.Location() != time.UTC:
		return "has no time in UTC"
	case p.specVersion != "1.0" || p.source != "/safeledger" || p.dataType != "application/json" || p.subject != p.PaymentID:
		return "has the wrong specversion, source, datacontenttype or subject"
	case p.id != p.PaymentID+"_"+strconv.Itoa(p.Seq) || signed && header.Get("Webhook-Id") != p.id:
		return "has the wrong id"
	case signed && sinkVerifier.Verify(body, header) != nil:
		return "has a bad signature"
	}
	return ""
}

func (p *posted) read(d *jx.Decoder) error {
	return d.ObjBytes(func(d *jx.Decoder, name []byte) (err error) {
		switch string(name) {
		case "data":
			return p.read(d)
		case "seq":
			p.Seq, err = d.Int()
			return err
		case "amount":
			p.Body.Amount, err = d.Int64()
			return err
		}
		text, common := p.textField(string(name))
		if text == nil {
			return d.Skip()
		}
		if *text, err = d.Str(); err == nil && *text == "" {
			return errEmptyField
		}
		if common { // A large run keeps one copy of each such value.
			*text = unique.Make(*text).Value()
		}
		return err
	})
}

var errEmptyField = errors.New("a field is empty, where it should be left out")

// textField is where a field goes, and whether many requests share its value.
func (p *posted) textField(name string) (text *string, common bool) {
	switch name {
	case "specversion":
		return &p.specVersion, false
	case "id":
		return &p.id, false
	case "source":
		return &p.source, false
	case "subject":
		return &p.subject, false
	case "time":
		return &p.time, false
	case "datacontenttype":
		return &p.dataType, false
	case "paymentId":
		return &p.PaymentID, false
	case "idempotencyKey":
		return &p.Body.Key, false
	case "walletId":
		return &p.Body.WalletID, false
	case "creditId":
		return &p.Body.CreditID, false
	case "accountNo":
		return &p.Body.Account, false
	case "type":
		return &p.Type, true
	case "scope":
		return &p.Body.Scope, true
	case "currency":
		return &p.Body.Currency, true
	case "mode":
		return &p.Body.Mode, true
	case "from":
		return &p.Body.From, true
	case "to":
		return &p.Body.To, true
	case "declineReason":
		return &p.Body.Reason, true
	}
	return nil, false
}
