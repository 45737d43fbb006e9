package logs_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/logs"
)

func TestOneCauseIsWrittenOnceAMinuteAndAnotherAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		log := slog.New(logs.Calm(slog.NewTextHandler(&out, nil)))
		reset := func(port int) {
			log.With("port", port).Warn("failed", "error", fmt.Errorf("read 127.0.0.1:%d: reset", port))
		}
		for port := range 500 {
			reset(port)
		}
		log.Warn("failed", "error", errors.New("answered 401"))
		log.Warn("failed", "error", errors.New("answered 500"))
		testkit.Equal(t, "lines", strings.Count(out.String(), "\n"), 3)
		time.Sleep(time.Minute)
		reset(1)
		testkit.Equal(t, "the count of repeats", strings.HasSuffix(out.String(), "repeatsLeftOut=499\n"), true)

		for id := range 500 {
			log.Error("work is DEAD", "payment", id)
		}
		testkit.Equal(t, "a burst about payments", strings.Count(out.String(), "DEAD"), 50)
	})
}

func TestEveryLineIsWrittenInOrderOrCounted(t *testing.T) {
	reader, writer := io.Pipe()
	queue := logs.NewQueue(writer)
	const lines = 3000
	for n := range lines {
		fmt.Fprintf(queue, "%04d\n", n)
	}
	go func() {
		for !queue.Flush() {
			t.Log("the reader is slow")
		}
		writer.Close()
	}()
	text, err := io.ReadAll(reader)
	testkit.Must(t, err)
	written := strings.Fields(string(text))
	testkit.Equal(t, "written or lost", int64(len(written))+queue.Lost(), lines)
	testkit.Equal(t, "some lost, and the rest in order", queue.Lost() > 0 && slices.IsSorted(written), true)
}
