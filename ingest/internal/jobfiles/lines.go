package jobfiles

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/review"
)

var (
	// errBadLine, from a function that takes a line, has it counted and passed over.
	errBadLine = errors.New("a line cannot be read")
	errEmpty   = errors.New("it is empty")
)

// eachLine hands over every line that is not blank, without its end. A carriage return
// ends one too, as progress bars have nothing else. The line is good until take returns.
func eachLine(text io.Reader, take func(line []byte) error) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	tooLong, skipping := 0, false
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.IndexByte(data, '\n')
		if end < 0 {
			end = len(data)
		}
		if at := bytes.IndexByte(data[:end], '\r'); at >= 0 {
			end = at
		}
		switch {
		case end == len(data) && end >= maxLineBytes:
			if !skipping {
				tooLong++
			}
			skipping = true
			return end, nil, nil
		case end == len(data) && (!atEOF || end == 0):
			return 0, nil, nil
		case skipping:
			skipping = false
			return min(end+1, len(data)), []byte{}, nil
		}
		return min(end+1, len(data)), data[:end], nil
	})
	read, bad := 0, 0
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		read++
		if err := take(line); errors.Is(err, errBadLine) {
			bad++
		} else if err != nil {
			return err
		}
	}
	switch {
	case lines.Err() != nil:
		return lines.Err()
	case tooLong > 0:
		return fmt.Errorf("it has %s past the limit of %d MiB", review.Plural(tooLong, "line"), maxLineBytes>>20)
	case bad > 0:
		return fmt.Errorf("it has %s, of %d, cut short or in no known form", review.Plural(bad, "line"), read)
	case read == 0:
		return errEmpty
	}
	return nil
}

// eachRecord hands over the cells of each line of CSV, which are good until take returns.
// Each line is parsed alone, so that a stray quote costs only that one.
func eachRecord(text io.Reader, take func(cells []string) error) error {
	var line bytes.Reader
	records := csv.NewReader(&line)
	records.FieldsPerRecord = -1
	records.TrimLeadingSpace = true
	records.LazyQuotes = true
	records.ReuseRecord = true
	return eachLine(text, func(next []byte) error {
		if next[0] == '#' || len(bytes.Trim(next, ", ")) == 0 {
			return nil
		}
		line.Reset(next)
		cells, err := records.Read()
		if err != nil {
			return errBadLine
		}
		return take(cells)
	})
}

// largestValue is far above any count of tokens, and keeps every sum finite.
const largestValue = 1e15

func isSound(value float64) bool { return value >= 0 && value <= largestValue }

// number reads a figure that may have its unit after a space. It gives nil for N/A and the like.
func number(text string) *float64 {
	digits, _, _ := strings.Cut(strings.TrimSpace(text), " ")
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil || !isSound(value) {
		return nil
	}
	return &value
}

// ratio is nil unless both are known and the quotient is a number.
func ratio(over, under *float64) *float64 {
	if over == nil || under == nil || !isSound(*over / *under) {
		return nil
	}
	return new(*over / *under)
}

// plus treats nil as nothing yet.
func plus(sum, more *float64) *float64 {
	switch {
	case more == nil:
		return sum
	case sum == nil:
		return more
	}
	return new(*sum + *more)
}

// clip keeps a file's own text short and valid.
func clip(text string, longest int) string {
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}
