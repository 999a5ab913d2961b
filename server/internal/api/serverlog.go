package api

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
)

// pointLog describes what serverLog writes.
type pointLog struct {
	ID  int    `json:"id"`
	Log string `json:"serverLog"`
}

func serverLog(ctx context.Context, r Request) (Response, error) {
	id, ok := r.whole("id", 1)
	if !ok {
		return Response{}, badRequest("id is required (benchmark_result_id)")
	}
	subject, err := query.FindPoint(ctx, r.Source, id)
	if err != nil {
		return Response{}, asNotFound(err)
	}
	log, err := query.AskWholeLog(ctx, r.Source, subject, link.Query{})
	return Response{ContentType: jsonType, Write: func(w io.Writer) error {
		return asNotFound(log.Read(func(text io.Reader) error {
			escaped := func(w io.Writer) error { return writeEscaped(w, text) }
			return writeBetween(fmt.Sprintf(`{"id":%d,"serverLog":"`, id), "\"}\n", escaped)(w)
		}))
	}}, err
}

func asNotFound(err error) error {
	if absent(err) {
		return notFound("Not found")
	}
	return err
}

// writeEscaped writes text as the inside of a JSON string, some whole characters at a time.
func writeEscaped(w io.Writer, text io.Reader) error {
	pieces := bufio.NewScanner(text)
	pieces.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := len(data)
		for !atEOF && end > 0 { // the last character may be cut, so it waits for the next piece
			if end--; utf8.RuneStart(data[end]) {
				break
			}
		}
		if end == 0 {
			return 0, nil, nil
		}
		return end, data[:end], nil
	})
	for pieces.Scan() {
		quoted, _ := json.Marshal(pieces.Text()) // a string always marshals
		if _, err := w.Write(quoted[1 : len(quoted)-1]); err != nil {
			return err
		}
	}
	return pieces.Err()
}
