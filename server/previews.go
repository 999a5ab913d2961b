package server

import (
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/curvehouse/curvehouse/store/result"
)

const (
	previewLife  = 30 * time.Minute
	previewsHeld = 4
)

// previews holds the files of the last few previews, so that keeping one needs no second upload.
type previews struct {
	mu   sync.Mutex
	held []*preview
}

// preview is one visit to the import page. Its lock makes a second press of a button wait for the first.
type preview struct {
	sync.Mutex
	ticket string
	expiry *time.Timer
	// gone is set once it has expired.
	gone  bool
	files uploadedFiles
	// previewed spells the choices that it was last made with, and reports says what they gave.
	previewed string
	reports   []result.FileReport
	// keptAt is where the results are once they have been kept, and unapplied what then went otherwise than asked.
	keptAt, unapplied string
}

// find gives the preview with a ticket, locked, or nil.
func (h *previews) find(ticket string) *preview {
	h.mu.Lock()
	at := slices.IndexFunc(h.held, func(p *preview) bool { return p.ticket == ticket })
	if at < 0 {
		h.mu.Unlock()
		return nil
	}
	p := h.held[at]
	h.held = append(slices.Delete(h.held, at, at+1), p)
	h.mu.Unlock()

	p.Lock()
	if p.gone {
		p.Unlock()
		return nil
	}
	p.expiry.Reset(previewLife)
	return p
}

// start gives a new preview, locked. It takes the place of the one that was used longest ago.
func (h *previews) start() *preview {
	p := &preview{ticket: rand.Text()}
	p.Lock()
	p.expiry = time.AfterFunc(previewLife, func() { h.drop(p) })
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.held) == previewsHeld {
		go h.drop(h.held[0]) // which waits if it is in use
		h.held = slices.Delete(h.held, 0, 1)
	}
	h.held = append(h.held, p)
	return p
}

func (h *previews) drop(p *preview) {
	h.mu.Lock()
	h.held = slices.DeleteFunc(h.held, func(other *preview) bool { return other == p })
	h.mu.Unlock()

	p.Lock()
	defer p.Unlock()
	p.expiry.Stop()
	p.files.discard()
	p.gone, p.files = true, uploadedFiles{}
}
