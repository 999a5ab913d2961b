package query

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"math"
)

// LogLine is a numbered line of a log or, if LeftOut is set, stands for so many lines.
type LogLine struct {
	Number  int
	Text    string
	Marked  bool
	LeftOut int
}

// LogSearch asks for one page of the lines around those that hold some text, in any letter case, or of all lines for none.
type LogSearch struct {
	Text     string
	Page     int64
	PageSize int
	// LinesOnly leaves out the entries that stand for other lines.
	LinesOnly bool
}

// Excerpt is one page of a log, or of the lines around a search's matches.
type Excerpt struct {
	Lines  []LogLine
	Paging Paging
	// Total counts the log's lines, and Matches those that the search found.
	Total, Matches int
}

// In searches a log, and holds only the page. Past the last page, it gives that.
func (s LogSearch) In(ctx context.Context, log io.Reader) (Excerpt, error) {
	const around = 2
	var e Excerpt
	wanted := bytes.ToLower([]byte(s.Text))
	isMatch := func(_ int, line []byte) bool {
		found := bytes.Contains(bytes.ToLower(line), wanted)
		if found {
			e.Matches++
		}
		return found
	}
	entries := 0
	collect := func(line LogLine, text []byte) {
		if s.LinesOnly && line.LeftOut > 0 {
			return
		}
		if page := int64(entries/s.PageSize + 1); page <= max(s.Page, 1) {
			if page > e.Paging.Number {
				e.Lines, e.Paging.Number = e.Lines[:0], page
			}
			line.Text = string(text)
			e.Lines = append(e.Lines, line)
		}
		entries++
	}
	var err error
	if s.Text == "" {
		e.Total, err = eachLine(ctx, log, func(number int, text []byte) { collect(LogLine{Number: number}, text) })
	} else {
		e.Total, err = aroundMarks(ctx, log, isMatch, around, around, collect)
	}
	e.Paging = Paging{Number: max(e.Paging.Number, 1), Last: int64(max(entries-1, 0)/s.PageSize + 1)}
	return e, err
}

// eachLine visits the lines of a log, each with its line break, and counts them. The text is good until visit returns.
func eachLine(ctx context.Context, log io.Reader, visit func(number int, text []byte)) (count int, err error) {
	lines := bufio.NewScanner(log)
	lines.Buffer(make([]byte, 64<<10), math.MaxInt)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.IndexByte(data, '\n') + 1
		if end == 0 && atEOF {
			end = len(data)
		}
		if end == 0 {
			return 0, nil, ctx.Err()
		}
		return end, data[:end], nil
	})
	for lines.Scan() {
		count++
		visit(count, lines.Bytes())
	}
	return count, lines.Err()
}

// aroundMarks gives keep the marked lines with some context, and an entry for each stretch before one that is left out.
func aroundMarks(
	ctx context.Context, log io.Reader, isMarked func(number int, text []byte) bool, before, after int, keep func(LogLine, []byte),
) (count int, err error) {
	recent := make([][]byte, before)
	kept, until := 0, 0
	return eachLine(ctx, log, func(number int, text []byte) {
		marked := isMarked(number, text)
		if marked {
			from := max(number-before, kept+1)
			if from > kept+1 {
				keep(LogLine{LeftOut: from - kept - 1}, nil)
			}
			for earlier := from; earlier < number; earlier++ {
				keep(LogLine{Number: earlier}, recent[earlier%before])
			}
			until = number + after
		}
		if number <= until {
			keep(LogLine{Number: number, Marked: marked}, text)
			kept = number
		} else {
			recent[number%before] = append(recent[number%before][:0], text...)
		}
	})
}
