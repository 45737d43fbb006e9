package credentials

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/oauth2"

	"safeledger/internal/testkit"
)

// issuer numbers its tokens, which last 100 s.
type issuer struct {
	asked, delay, retryAfter atomic.Int64
	down                     atomic.Bool
	log                      lines
}

func (i *issuer) tokens(t *testing.T) *tokens {
	tokens := newTokens(t.Context(), func(ctx context.Context) (*oauth2.Token, time.Duration, error) {
		n := i.asked.Add(1)
		if !pause(ctx, time.Duration(i.delay.Load())) || i.down.Load() {
			return nil, time.Duration(i.retryAfter.Load()), errors.New("down")
		}
		return &oauth2.Token{AccessToken: strconv.FormatInt(n, 10), Expiry: time.Now().Add(100 * time.Second)}, 0, nil
	}, i.log.logger())
	synctest.Wait()
	return tokens
}

// call gets a token as a sale does, and says which, after how long. The wallet answers 401 if refused is set.
func call(t *testing.T, tokens *tokens, refused bool) string {
	start := time.Now()
	tokens.await(t.Context(), 800*time.Millisecond)
	token, err := tokens.get()
	if err != nil {
		return "none after " + time.Since(start).String()
	}
	tokens.answered(token, refused)
	return token.text + " after " + time.Since(start).String()
}

func TestNoCallWaitsWhileItsTokenIsGoodAndNoneIsSentOneThatIsAboutToExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var i issuer
		tokens := i.tokens(t)
		i.delay.Store(int64(time.Hour))
		for range 90 {
			testkit.Equal(t, "while the endpoint hangs", call(t, tokens, false), "1 after 0s")
			time.Sleep(time.Second)
		}
		testkit.Equal(t, "in the last 10 s", call(t, tokens, false), "none after 800ms")
		testkit.Equal(t, "errors logged", i.log.count("level=ERROR"), 1)
		i.delay.Store(0)
		time.Sleep(fetchLimit + lastRetry)
		_, err := tokens.get()
		testkit.Must(t, err)
	})
}

func TestOneAccountsRefusalsNeitherStopOthersNorFloodTheEndpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var i issuer
		tokens := i.tokens(t)
		for range 1000 {
			call(t, tokens, true)
			if got := call(t, tokens, false); got[0] == 'n' {
				t.Fatalf("another account's call had %s", got)
			}
			time.Sleep(10 * time.Millisecond)
		}
		if asked := i.asked.Load(); asked > 1+refusalBurst+5 {
			t.Errorf("%d fetches in 10 s", asked)
		}
	})
}

func TestARevokedTokenIsReplacedOrElseWithheld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var i issuer
		tokens := i.tokens(t)
		first, _ := tokens.get()
		i.delay.Store(int64(50 * time.Millisecond))
		call(t, tokens, true)
		testkit.Equal(t, "the next call", call(t, tokens, false), "2 after 50ms")
		tokens.answered(first, true)
		synctest.Wait()
		testkit.Equal(t, "fetches after a late 401 to the first token", i.asked.Load(), 2)

		i.down.Store(true)
		i.retryAfter.Store(int64(30 * time.Second))
		for range maxRefusals {
			call(t, tokens, true)
		}
		time.Sleep(29 * time.Second)
		testkit.Equal(t, "with no successor", call(t, tokens, false), "none after 0s")
		testkit.Equal(t, "fetches before Retry-After", i.asked.Load(), 3)
		i.down.Store(false)
		time.Sleep(2 * time.Second)
		testkit.Equal(t, "once the endpoint is back", call(t, tokens, false), "4 after 0s")
	})
}
