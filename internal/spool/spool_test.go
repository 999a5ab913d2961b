package spool

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"testing"
)

func TestEveryPartReadsBackAcrossMemoryAndDisk(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := &Spool{Memory: 1 + random.IntN(200)}
		parts := map[*io.SectionReader][]byte{}
		for range 20 {
			data := make([]byte, random.IntN(150))
			for i := range data {
				data[i] = byte(random.Uint32())
			}
			part, err := s.Copy(bytes.NewReader(data))
			if err != nil {
				t.Fatal(err)
			}
			parts[part] = data
			for part, want := range parts {
				if got, err := Load(part); err != nil || !bytes.Equal(got, want) {
					t.Fatalf("seed %d: read %x (%v), want %x", seed, got, err, want)
				}
			}
		}
		s.Discard()
		if _, err := s.ReadAt(make([]byte, 1), 0); !errors.Is(err, os.ErrClosed) {
			t.Errorf("seed %d: a discarded spool gave %v", seed, err)
		}
	}
}
