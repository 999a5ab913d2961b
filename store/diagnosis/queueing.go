package diagnosis

import (
	"fmt"
	"strconv"

	"github.com/curvehouse/curvehouse/store/internal/words"
)

func (m Measured) queueing() *Finding {
	if m.Summary == nil {
		return nil
	}
	s := m.Summary.whereQueued()
	if s.QueueShare == nil || *s.QueueShare < mostlyQueued {
		return nil
	}
	queued := fmt.Sprintf("%s of the %s seconds to the first token (%s) are spent queued",
		seconds(*s.QueueSeconds), seconds(*s.TTFTSeconds), percent(*s.QueueShare))
	if *s.QueueShare > 1 { // the two means are over slightly different requests
		queued = fmt.Sprintf("requests are queued for %s seconds on average, which is nearly all their time to the first token",
			seconds(*s.QueueSeconds))
	}
	if s.QueueRole != "" {
		queued += ", most of it at the " + s.QueueRole + " engines"
	}
	f := &Finding{Source: s.Source}
	limit, known := m.Summary.batchLimit()
	switch {
	case s.KVPeak == nil:
		f.Kind = Queueing
		f.Message = "Requests mostly wait: " + queued + ". The server's metrics do not say how full the KV cache was."
	case *s.KVPeak >= fullKV:
		f.Kind = KVFull
		f.Message = "The KV cache is full, so requests wait for room: " + queued + ". " + s.fullness()
	case known && limit.reached:
		f.Kind = BatchLimit
		f.Message = fmt.Sprintf("The batch limit holds requests back: %s, while the KV cache peaks at only %s. "+
			"Running requests reach the server's own cap, --%s %d.", queued, percent(*s.KVPeak), limit.flag, limit.value)
		if m.Point != nil && m.Agentic() && limit.value <= m.Conc && len(m.Summary.Engines) == 1 {
			f.Message += " That leaves no room for sub-agents, whose requests come on top of the conversations'."
		}
	case known:
		f.Kind = Queueing
		f.Message = fmt.Sprintf("Requests mostly wait: %s, although the KV cache peaks at only %s and running requests stay under --%s %d.",
			queued, percent(*s.KVPeak), limit.flag, limit.value)
	default:
		f.Kind = Queueing
		f.Message = fmt.Sprintf("Requests mostly wait: %s, although the KV cache peaks at only %s. "+
			"The files do not say whether the server's cap on running requests was reached.", queued, percent(*s.KVPeak))
	}
	if s.QueueRole != "" && s.KVPeak != nil {
		f.Message += " The KV figures are those engines' own."
	}
	return f
}

// whereQueued gives the server's figures with the KV use of only the role that requests wait for.
func (s *Summary) whereQueued() Server {
	server := s.Server
	if server.QueueRole == "" {
		return server
	}
	server.KVPeak, server.KVMean, server.Preemptions = nil, nil, nil
	for _, e := range s.Engines {
		if e.Role == server.QueueRole && e.KVPeak != nil && (server.KVPeak == nil || *e.KVPeak > *server.KVPeak) {
			server.KVPeak = e.KVPeak
		}
	}
	return server
}

func (s Server) fullness() string {
	text := "KV use peaks at " + percent(*s.KVPeak)
	if s.KVMean != nil {
		text += " and averages " + percent(*s.KVMean)
	}
	if s.Preemptions != nil && *s.Preemptions > 0 {
		text += ", with " + words.Plural(int(*s.Preemptions), "preemption")
	}
	return text + "."
}

// batchLimit is a server's cap on running requests.
type batchLimit struct {
	flag    string
	value   int
	reached bool
}

// RunningCap gives the flag that caps the running requests of a server with one engine, and its value.
func (s *Summary) RunningCap() (flag string, value int, ok bool) {
	limit, known := s.batchLimit()
	return limit.flag, limit.value, known && len(s.Engines) == 1
}

// batchLimit prefers a cap that some engine of its role reached.
func (s *Summary) batchLimit() (limit batchLimit, known bool) {
	for _, l := range s.Launches {
		for _, flag := range []string{"max-num-seqs", "max-running-requests"} {
			value, err := strconv.Atoi(l.Setting(flag))
			if err != nil || value <= 0 {
				continue
			}
			// SGLang shares its cap out among the ranks of DP attention.
			each := value
			ranks, _ := strconv.Atoi(l.Setting("dp-size"))
			if l.Setting("enable-dp-attention") == "true" && ranks > 1 {
				each = max(value/ranks, 1)
			}
			for _, e := range s.Engines {
				ofOtherLaunch := e.Role != l.Role && e.Role != "" && l.Role != ""
				notWaitedFor := s.Server.QueueRole != "" && e.Role != s.Server.QueueRole
				if e.RunningPeak == nil || ofOtherLaunch || notWaitedFor {
					continue
				}
				limit, known = batchLimit{flag: flag, value: value, reached: *e.RunningPeak >= float64(each)}, true
				if limit.reached {
					return limit, true
				}
			}
		}
	}
	return limit, known
}
