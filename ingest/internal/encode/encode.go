// Package encode spells values as they are stored and compared: as JSON, and as hashes.
package encode

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// JSON marshals the project's own types, which hold nothing that JSON lacks.
func JSON[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// Hash gives the SHA-256 of some bytes, in lower-case hex.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
