package contract_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"safeledger/invariants/contract"
	"safeledger/walletsim"
)

var (
	runs          = flag.Int("runs", 0, "check each wallet this many times, with the default options")
	everyContract = flag.Bool("every-contract", false, "check each defective wallet against every contract, and not only the one that it breaks")
)

// eachRun runs a test once, or as often as -runs says, with a new seed each time.
func eachRun(t *testing.T, name string, test func(t *testing.T, seed uint64)) {
	for run := range max(*runs, 1) {
		t.Run(fmt.Sprint(name, "/", run), func(t *testing.T) {
			t.Parallel()
			test(t, uint64(run))
		})
	}
}

func TestACorrectWalletPassesWithinNinetySecondsAndIsLeftAsItWas(t *testing.T) {
	eachRun(t, "plain", func(t *testing.T, seed uint64) {
		inWorld(t, func(c *walletsim.Config) { c.Seed, c.Accounts[1].Balance, c.Accounts[2].Balance = seed, 1000, 999_999 }, func(t *testing.T, w *world) {
			start := time.Now()
			checks := w.wantPass(t)
			if took := time.Since(start); took > 90*time.Second || len(checks) != len(contract.Names) {
				t.Errorf("%d checks took %s of virtual time", len(checks), took)
			}
			for _, e := range w.books(t).Journal {
				if e.Account != "" && !slices.Contains(w.Accounts, e.Account) {
					t.Fatalf("touched an account that was not named: %+v", e)
				}
			}
			for _, c := range checks[:12] {
				if !regexp.MustCompile(`watched for 1m\d+s`).MatchString(c.Note) {
					t.Errorf("%s does not say how long it was watched: %s", c.Name, c.Note)
				}
			}
			if note := checks[8].Note; !strings.Contains(note, "not tested: a blocked account (--blocked-account)") {
				t.Errorf("V4 does not name what it left out: %s", note)
			}
		})
	})
}

// limited answers 429 past a rate, as a gateway does.
func limited(perSecond float64, burst int, retryAfter string) front {
	limiter := rate.NewLimiter(rate.Limit(perSecond), burst)
	return func(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
		if limiter.Allow() {
			wallet.ServeHTTP(rw, r)
			return
		}
		rw.Header().Set("Retry-After", retryAfter)
		rw.WriteHeader(http.StatusTooManyRequests)
	}
}

func replacing(pattern, with string) front {
	expression := regexp.MustCompile(pattern)
	return rewriting(func(_ *http.Request, reply *httptest.ResponseRecorder) {
		reply.Body = bytes.NewBuffer(expression.ReplaceAll(reply.Body.Bytes(), []byte(with)))
	})
}

// skewed shows every expiresAt as a clock would that is off by skew, and in another zone.
func skewed(skew time.Duration) front {
	expiresAt := regexp.MustCompile(`\d{4}-\d\d-\d\dT[^"]+`)
	return rewriting(func(_ *http.Request, reply *httptest.ResponseRecorder) {
		reply.Body = bytes.NewBuffer(expiresAt.ReplaceAllFunc(reply.Body.Bytes(), func(text []byte) []byte {
			at, _ := time.Parse(time.RFC3339, string(text))
			return at.Add(skew).In(time.FixedZone("", 2*3600)).AppendFormat(nil, time.RFC3339)
		}))
	})
}

// lateSweeper expires each hold seven seconds after its TTL.
func lateSweeper(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
	editRequest(r, `"ttlSeconds":(\d{1,6})\b`, func(found []string) string {
		var seconds int
		_, _ = fmt.Sscan(found[1], &seconds)
		return fmt.Sprint(`"ttlSeconds":`, seconds+7)
	})
	skewed(-7*time.Second)(wallet, rw, r)
}

func editRequest(r *http.Request, pattern string, change func(found []string) string) {
	var body bytes.Buffer
	_, _ = body.ReadFrom(r.Body)
	expression := regexp.MustCompile(pattern)
	text := expression.ReplaceAllStringFunc(body.String(), func(s string) string { return change(expression.FindStringSubmatch(s)) })
	r.Body = httptest.NewRequest(r.Method, "/", strings.NewReader(text)).Body
}

// honoursDeadlines turns away a request whose X-Deadline has passed.
func honoursDeadlines(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
	var deadline float64
	if _, _ = fmt.Sscan(r.Header.Get("X-Deadline"), &deadline); float64(time.Now().UnixMilli())/1000 >= deadline {
		r = r.WithContext(walletsim.WithFault(r.Context(), walletsim.Fault{Kind: walletsim.Unavailable}))
	}
	wallet.ServeHTTP(rw, r)
}

// slowQueue gives a request whose caller hung up to a queue, which carries it out inside the settle window.
func slowQueue(window time.Duration) front {
	return func(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
		if time.Sleep(5 * time.Millisecond); r.Context().Err() != nil {
			time.Sleep(rand.N(window * 9 / 10))
		}
		wallet.ServeHTTP(rw, r)
	}
}

func TestUnusualButLegalWalletsPass(t *testing.T) {
	faulty := func(kind string, share float64) func(*walletsim.Config) {
		return func(c *walletsim.Config) { c.Conditions.Faults = []walletsim.Fault{{Kind: kind, Share: share}} }
	}
	for name, c := range map[string]struct {
		config func(*walletsim.Config)
		set    func(*world)
		limit  time.Duration // of virtual time with the default options, if it is promised
	}{
		"latency of 50 ms":           {config: func(c *walletsim.Config) { c.Latency = 50 * time.Millisecond }, limit: 90 * time.Second},
		"100 a second, bursts of 10": {set: func(w *world) { w.front = limited(100, 10, "1") }, limit: 90 * time.Second},
		"a long Retry-After":         {set: func(w *world) { w.front = limited(60, 10, "3") }},
		"every fixture":              {set: (*world).withFixtures, limit: 90 * time.Second},
		"a field named Status":       {set: func(w *world) { w.front = replacing(`}$`, `,"Status":"ok","Amount":{},"CODE":null}`) }},
		"a skewed clock":             {set: func(w *world) { w.front = skewed(-40 * time.Second) }},
		"a late sweeper":             {set: func(w *world) { w.front, w.ExpiryGrace = lateSweeper, 10*time.Second }},
		"deadlines honoured":         {set: func(w *world) { w.front = honoursDeadlines }},
		"a queue within the window":  {set: func(w *world) { w.front = slowQueue(max(w.SettleWindow, time.Duration(min(*runs, 1))*30*time.Second)) }},
		"honest UNAVAILABLEs":        {config: faulty(walletsim.Unavailable, 0.05)},
		"gateway errors":             {config: faulty(walletsim.GatewayError, 0.02)},
		"abandons hung-up requests":  {config: func(c *walletsim.Config) { c.Latency, c.Abandon = 5*time.Millisecond, true }},
		"grants a day at most": {config: func(c *walletsim.Config) {
			c.Conditions.Faults = []walletsim.Fault{{Kind: walletsim.ShortHolds, Share: 1, Delay: 24 * time.Hour}}
		}},
	} {
		eachRun(t, name, func(t *testing.T, seed uint64) {
			inWorld(t, func(config *walletsim.Config) {
				if config.Seed = seed; c.config != nil {
					c.config(config)
				}
			}, func(t *testing.T, w *world) {
				if *runs == 0 {
					w.brief()
					w.Accounts = w.Accounts[:1]
				}
				if c.set != nil {
					c.set(w)
				}
				start := time.Now()
				w.wantPass(t)
				if t.Log(time.Since(start), len(w.books(t).Journal), "requests"); *runs > 0 && c.limit > 0 && time.Since(start) > c.limit {
					t.Errorf("it took %s of virtual time", time.Since(start))
				}
			})
		})
	}
}

func TestReleasesThatAreTurnedAwayForAWhileAreNoBreach(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(t *testing.T, w *world) {
		w.brief("A4", "H4")
		w.Accounts = w.Accounts[:1]
		var releases atomic.Int64
		w.front = func(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
			if !strings.HasSuffix(r.URL.Path, "/release") || releases.Add(1) > 14 || releases.Load() <= 2 {
				wallet.ServeHTTP(rw, r)
			} else {
				rw.WriteHeader(http.StatusTooManyRequests)
			}
		}
		w.wantPass(t)
	})
}

func TestTheRateIsKeptAndALongRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(t *testing.T, w *world) {
		w.brief("V1", "V2")
		w.Rate = 50
		var mu sync.Mutex
		var arrivals []time.Time
		w.front = func(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
			mu.Lock()
			arrivals = append(arrivals, time.Now())
			n := len(arrivals)
			mu.Unlock()
			if n == 5 {
				limited(0, 0, "4")(wallet, rw, r)
			} else {
				wallet.ServeHTTP(rw, r)
			}
		}
		w.wantPass(t)
		const burst = 10
		for i := range arrivals[50+burst+1:] {
			if span := arrivals[i+50+burst+1].Sub(arrivals[i]); span < time.Second {
				t.Fatalf("%d requests came within %s", 50+burst+1, span)
			}
		}
		if pause := arrivals[6].Sub(arrivals[4]); pause < 4*time.Second {
			t.Errorf("it paused for only %s", pause)
		}
	})
}
