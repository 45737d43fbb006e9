package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"safeledger/chaos/mutants/hook"
	"safeledger/internal/process"
)

// Unedited is the edit number that switches no edit on.
const Unedited = 0

// Process is a running child. It serves one edit for its whole life, so no variable, pool or goroutine
// can carry an effect of one edit over to another.
type Process struct {
	child    *process.Process
	requests io.Writer
	replies  *os.File
	decoder  *json.Decoder
	output   firstBytes
}

// Start runs a built worker program with one edit switched on.
func Start(program string, edit int) (*Process, error) {
	// The live heap is small, so the default GOGC would spend much of the time collecting.
	cmd := process.Command(program, []string{hook.Variable + "=" + strconv.Itoa(edit), "GOMAXPROCS=1", "GOGC=400", "GOMEMLIMIT=1GiB"})
	replies, childsEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childsEnd.Close()
	p := &Process{replies: replies, decoder: json.NewDecoder(replies)}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = &p.output, &p.output, []*os.File{childsEnd}
	if p.requests, err = cmd.StdinPipe(); err == nil {
		p.child, err = process.Start(cmd, syscall.SIGKILL)
	}
	if err != nil {
		return nil, errors.Join(err, replies.Close())
	}
	return p, nil
}

// Stop ends the child.
func (p *Process) Stop() {
	_ = p.child.Stop() // Killing one's own child fails only if it has already gone.
	_ = p.replies.Close()
}

// List returns the scenarios that the child was built with, and the generated ones.
func (p *Process) List(ctx context.Context, generated Search) ([]Scenario, error) {
	reply, err := p.ask(ctx, request{List: &generated, CPULimit: time.Minute})
	if err == nil && reply.Ending != "" {
		err = fmt.Errorf("listing the scenarios: the worker %s: %s", reply.Ending, reply.Detail)
	}
	return reply.Scenarios, err
}

// Run simulates and judges a scenario. After an ending of Panicked or Stuck the process can only be stopped.
func (p *Process) Run(ctx context.Context, s Scenario, cpuLimit time.Duration) (Reply, error) {
	return p.ask(ctx, request{Run: s, CPULimit: cpuLimit})
}

func (p *Process) ask(ctx context.Context, r request) (reply Reply, err error) {
	// The child enforces its own limits. This far longer one is for a child that cannot even do that.
	wallLimit := time.Minute + 10*r.CPULimit
	limited, cancel := context.WithTimeout(ctx, wallLimit)
	defer cancel()
	defer context.AfterFunc(limited, p.Stop)()
	if json.NewEncoder(p.requests).Encode(r) == nil && p.decoder.Decode(&reply) == nil {
		return reply, nil
	}
	exit := p.child.Wait(limited)
	if ctx.Err() != nil {
		return reply, ctx.Err()
	}
	if limited.Err() != nil {
		return Reply{Ending: NoVerdict, Detail: fmt.Sprintf("the worker did not reply within %s", wallLimit.Round(time.Second))}, nil
	}
	return explainExit(exit, string(p.output)), nil
}

var crashMessage = regexp.MustCompile(`(?m)^(?:panic|fatal error): (.*)`)

// explainExit reads why the child died from what the Go runtime printed.
func explainExit(exit error, output string) Reply {
	crash := crashMessage.FindStringSubmatch(output)
	switch {
	case crash == nil:
		return Reply{Ending: NoVerdict, Detail: fmt.Sprintf("the worker exited (%v): %s", exit, firstLine(output))}
	case strings.Contains(crash[1], "deadlock"):
		return Reply{Ending: Stuck, Detail: crash[1]}
	default:
		return Reply{Ending: Panicked, Detail: crash[1]}
	}
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (b *firstBytes) Write(data []byte) (int, error) {
	const keptBytes = 16 << 10
	*b = append(*b, data[:min(len(data), keptBytes-len(*b))]...)
	return len(data), nil
}
