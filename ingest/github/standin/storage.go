package standin

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strconv"
)

const storagePath = "/storage/"

// redirect answers with a signed URL for data. It is good for one request,
// where GitHub's is good for a minute.
func (s *Server) redirect(name string, data []byte, expired bool) answer {
	if expired {
		return refusal(http.StatusGone, "Artifact has expired")
	}
	signature := rand.Text()
	s.signed[signature] = data
	location := s.storageURL + storagePath + url.PathEscape(name) + "?sig=" + signature
	return answer{status: http.StatusFound, header: http.Header{"Location": {location}}}
}

func (s *Server) serveStorage(w http.ResponseWriter, r *http.Request) {
	request := s.admit(r, true)
	signature := r.URL.Query().Get("sig")

	s.mu.Lock()
	data, valid := s.signed[signature]
	delete(s.signed, signature)
	fault := s.faults.take(request)
	switch {
	case request.Authorized:
		request.Status = http.StatusBadRequest
	case !valid:
		request.Status = http.StatusForbidden
	case fault.answer.status != 0:
		request.Status = fault.answer.status
	default:
		request.Status = http.StatusOK
	}
	s.requests = append(s.requests, request)
	s.mu.Unlock()

	if request.Status != http.StatusOK {
		http.Error(w, http.StatusText(request.Status), request.Status)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	switch fault.damage {
	case cut, stalled:
		_, _ = w.Write(data[:len(data)/2])
		_ = http.NewResponseController(w).Flush()
		if fault.damage == stalled {
			<-r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	case corrupted:
		data = slices.Clone(data)
		if len(data) > 0 {
			data[len(data)/2]++
		}
	}
	_, _ = w.Write(data) // the client may have left
}
