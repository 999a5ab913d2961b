package record

import (
	"errors"
	"io"
	"iter"
	"strings"
	"unicode"
)

// Text is a file in pieces, which may be cut anywhere. Each loop over it reads the file again, so none holds it whole.
type Text iter.Seq2[string, error]

// TextOf is the text of a file that is in memory.
func TextOf(content string) Text {
	return func(yield func(string, error) bool) { yield(content, nil) }
}

// TextFrom is the text that write gives each time it is called.
func TextFrom(write func(io.Writer) error) Text {
	return func(yield func(string, error) bool) {
		if err := write(pieceWriter(yield)); err != nil && !errors.Is(err, errEnough) {
			yield("", err)
		}
	}
}

type pieceWriter func(string, error) bool

func (yield pieceWriter) Write(piece []byte) (int, error) {
	if !yield(string(piece), nil) {
		return 0, errEnough
	}
	return len(piece), nil
}

// errEnough ends a reading early.
var errEnough = errors.New("no more is needed")

// scan gives read the text a stretch at a time. read says how much of it is settled, and gets the rest again with what follows.
func (t Text) scan(read func(stretch string, isLast bool) (settled int, err error)) (err error) {
	var waiting []string
	var size, unsettled int
	for piece, err := range t {
		if err != nil {
			return err
		}
		// Waiting for twice as much keeps the time linear where one value fills many pieces.
		if size > 2*unsettled {
			stretch := strings.Join(waiting, "")
			settled, err := read(stretch, false)
			if err != nil {
				return unlessEnough(err)
			}
			size -= settled
			waiting, unsettled = nil, size
			if size > 0 {
				waiting = []string{stretch[settled:]}
			}
		}
		waiting = append(waiting, piece)
		size += len(piece)
	}
	_, err = read(strings.Join(waiting, ""), true)
	return unlessEnough(err)
}

func unlessEnough(err error) error {
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// rewritten gives what rewrite makes of the part of each stretch that it settles.
func (t Text) rewritten(rewrite func(stretch string, isLast bool) (with string, settled int)) Text {
	return func(yield func(string, error) bool) {
		err := t.scan(func(stretch string, isLast bool) (int, error) {
			with, settled := rewrite(stretch, isLast)
			if !yield(with, nil) {
				return 0, errEnough
			}
			return settled, nil
		})
		if err != nil {
			yield("", err)
		}
	}
}

// from gives the text after an offset.
func (t Text) from(offset int) Text {
	return func(yield func(string, error) bool) {
		left := offset
		for piece, err := range t {
			passed := min(left, len(piece))
			left -= passed
			if !yield(piece[passed:], err) {
				return
			}
		}
	}
}

// Head gives as much of the text as lies within a size.
func (t Text) Head(size int) (string, error) {
	var pieces []string
	for piece, err := range t {
		if err != nil {
			return "", err
		}
		pieces = append(pieces, piece[:min(size, len(piece))])
		if size -= len(piece); size <= 0 {
			break
		}
	}
	return strings.Join(pieces, ""), nil
}

// Tail gives the text's last bytes.
func (t Text) Tail(size int) (tail string, err error) {
	err = t.scan(func(stretch string, _ bool) (int, error) {
		tail = stretch[max(len(stretch)-size, 0):]
		return len(stretch) - len(tail), nil
	})
	return tail, err
}

// Word gives the text without the space around it if that is a few bytes, and otherwise more than a few bytes of it.
func (t Text) Word() (word string, err error) {
	const few = 16
	err = t.scan(func(stretch string, _ bool) (int, error) {
		if word = strings.TrimSpace(stretch); len(word) > few {
			return 0, errEnough
		}
		return len(stretch) - len(strings.TrimLeftFunc(stretch, unicode.IsSpace)), nil
	})
	return word, err
}

// lineAt numbers the line that an offset is in. It serves messages, so a text that cannot be read again only gives too low a number.
func (t Text) lineAt(offset int) int {
	line := 1
	for piece := range t {
		line += strings.Count(piece[:min(offset, len(piece))], "\n")
		if offset -= len(piece); offset <= 0 {
			break
		}
	}
	return line
}

// textReader reads the pieces that next gives.
type textReader struct {
	next  func() (string, error, bool)
	piece string
}

func (r *textReader) Read(to []byte) (int, error) {
	for r.piece == "" {
		piece, err, more := r.next()
		if !more {
			return 0, io.EOF
		}
		if err != nil {
			return 0, err
		}
		r.piece = piece
	}
	n := copy(to, r.piece)
	r.piece = r.piece[n:]
	return n, nil
}
