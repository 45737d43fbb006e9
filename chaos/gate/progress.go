package gate

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// logEvery is how often progress is logged where there is no terminal to redraw.
const logEvery = 10 * time.Second

// Progress is a bar on a terminal, and elsewhere a plain line now and then.
type Progress struct {
	bar *progressbar.ProgressBar

	out         io.Writer
	what        string
	mu          sync.Mutex
	done, total int
	loggedAt    time.Time
}

// NewProgress counts up to total. A total of 0 means that the end is not known.
func NewProgress(out io.Writer, what string, total int) *Progress {
	p := &Progress{out: out, what: what, total: total, loggedAt: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		if total == 0 {
			total = -1
		}
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(out), progressbar.OptionSetDescription(what),
			progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
			progressbar.OptionSetRenderBlankState(true))
	}
	return p
}

// Step counts one more.
func (p *Progress) Step() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	if p.bar != nil {
		_ = p.bar.Add(1) // a bar that cannot be drawn stops nothing
	} else if time.Since(p.loggedAt) >= logEvery {
		p.log()
	}
}

func (p *Progress) log() {
	p.loggedAt = time.Now()
	if p.total > 0 {
		fmt.Fprintf(p.out, "%s: %d of %d\n", p.what, p.done, p.total)
	} else {
		fmt.Fprintf(p.out, "%s: %d\n", p.what, p.done)
	}
}

// Close leaves one line that says how far it got.
func (p *Progress) Close() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
	p.log()
}
