package store

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/maypok86/otter/v2"

	"github.com/curvehouse/curvehouse/store/result"
)

// packFormat leads every pack. Packs are stored data: a new field needs a new
// number, and the old layout must stay readable.
const packFormat = 2

// firstPackFormat lacks a role's DP and an eval's ResultFile.
const firstPackFormat = 1

// nameSeparator joins the metric names of a row.
const nameSeparator = "\x1f"

// pack is all the points, or all the evals, of one run on one track.
type pack struct {
	points []result.Point
	evals  []result.Eval
	// weight estimates the bytes that the decoded pack holds.
	weight uint32
}

var errBadPack = errors.New("a stored pack is damaged; run `curvehouse rebuild`")

func (p *pack) encode() []byte {
	c := &coder{format: packFormat, indexes: make(map[string]int, 32), data: make([]byte, 0, 4<<10)}
	c.pack(p)
	return c.data
}

func decodePack(data []byte) (*pack, error) {
	p := new(pack)
	c := &coder{reading: true, data: data, strings: make([]string, 0, 32)}
	c.pack(p)
	if c.failed || len(c.data) > 0 {
		return nil, errBadPack
	}
	p.weight = uint32(min(len(data)+600*(len(p.points)+len(p.evals))+1500, math.MaxInt32))
	return p, nil
}

// coder walks a pack's fields in one order for both writing and reading, so
// that the two cannot drift apart. Each distinct string is stored once.
type coder struct {
	reading bool
	format  int
	data    []byte
	failed  bool
	indexes map[string]int
	strings []string
	// above holds the texts of the row before, which most rows repeat, and column is the next of them.
	above  []indexedText
	column int
	// The last set of metric names, which the next row most likely shares.
	joined string
	names  []string
}

type indexedText struct {
	text  string
	index int
}

func (c *coder) pack(p *pack) {
	c.ints(&c.format)
	if c.format < firstPackFormat || c.format > packFormat {
		c.failed = true
		return
	}
	each(c, &p.points, func(p *result.Point) {
		c.row(&p.ID, &p.RunID, &p.Config, &p.Scenario, &p.Conc, &p.Metrics, &p.Source)
		c.texts(&p.Offload, &p.OffloadBackend, &p.Fingerprint, &p.Image, &p.Workers)
		c.flag(&p.Retracted)
		each(c, &p.Facts, func(f *result.Fact) { c.texts(&f.Name, &f.Value) })
	})
	each(c, &p.evals, func(e *result.Eval) {
		c.row(&e.ID, &e.RunID, &e.Config, &e.Scenario, &e.Conc, &e.Metrics, &e.Source)
		c.texts(&e.Task)
		if c.format > firstPackFormat {
			c.texts(&e.ResultFile)
		}
	})
}

// row codes the fields that points and evals share.
func (c *coder) row(
	id *int64, run *string, config *result.Config, lengths *result.Scenario, conc *int, metrics *result.Metrics, source *result.Source,
) {
	c.column = 0
	c.int64(id)
	c.texts(run, &config.Model, &config.Hardware, &config.Framework, &config.Precision, &config.Spec)
	c.texts(&source.SHA256, &source.Artifact, &source.File)
	c.ints(&config.GPUs, &lengths.ISL, &lengths.OSL, conc, &source.Row, &source.Attempt)
	c.flag(&config.Disagg)
	c.flag(&config.Multinode)
	for _, role := range [2]*result.Role{&config.Prefill, &config.Decode} {
		c.ints(&role.TP, &role.EP, &role.PP, &role.DCP, &role.PCP, &role.Workers, &role.GPUs)
		c.flag(&role.DPAttention)
		c.texts(&role.Hardware)
		if c.format > firstPackFormat {
			c.ints(&role.DP)
		}
	}
	c.metrics(metrics)
}

func each[T any](c *coder, items *[]T, code func(*T)) {
	n := len(*items)
	c.ints(&n)
	if n < 0 || c.reading && n > len(c.data) {
		c.failed = true
		return
	}
	if c.reading && n > 0 {
		*items = make([]T, n)
	}
	for i := range *items {
		code(&(*items)[i])
	}
}

func (c *coder) int64(v *int64) {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, *v)
		return
	}
	value, size := binary.Varint(c.data)
	if size <= 0 {
		c.failed = true
		return
	}
	*v = value
	c.data = c.data[size:]
}

func (c *coder) ints(values ...*int) {
	for _, v := range values {
		if c.reading && len(c.data) > 0 && c.data[0] < 0x80 { // nearly all take one byte
			*v, c.data = int(c.data[0]>>1)^-int(c.data[0]&1), c.data[1:]
			continue
		}
		wide := int64(*v)
		c.int64(&wide)
		if c.reading {
			*v = int(wide)
		}
	}
}

func (c *coder) flag(v *bool) {
	n := 0
	if *v {
		n = 1
	}
	c.ints(&n)
	if c.reading {
		*v = n == 1
	}
}

func (c *coder) take(n int) []byte {
	if n < 0 || n > len(c.data) {
		c.failed = true
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

// texts codes a new string as its length and bytes, and a repeat as a negative index.
func (c *coder) texts(values ...*string) {
	for _, v := range values {
		if c.reading {
			c.readText(v)
		} else {
			c.writeText(*v)
		}
	}
}

func (c *coder) writeText(text string) {
	if c.column == len(c.above) {
		c.above = append(c.above, indexedText{})
	}
	known := &c.above[c.column]
	c.column++
	if known.index == 0 || known.text != text {
		*known = indexedText{text: text, index: c.indexes[text]}
	}
	if known.index != 0 {
		c.ints(&known.index)
		return
	}
	known.index = -1 - len(c.indexes)
	c.indexes[text] = known.index
	length := len(text)
	c.ints(&length)
	c.data = append(c.data, text...)
}

func (c *coder) readText(text *string) {
	var head int
	c.ints(&head)
	switch {
	case head >= 0:
		*text = string(c.take(head))
		c.strings = append(c.strings, *text)
	case -1-head < len(c.strings):
		*text = c.strings[-1-head]
	default:
		c.failed = true
	}
}

// nameLists lets the packs of one shape share their names, which would
// otherwise be most of what the garbage collector has to look at.
var nameLists = otter.Must(&otter.Options[string, []string]{
	MaximumWeight: 2 << 20,
	Weigher:       func(joined string, names []string) uint32 { return uint32(len(joined) + 16*len(names)) },
})

func splitNames(joined string) []string {
	names, known := nameLists.GetIfPresent(joined)
	if !known {
		names = slices.Clip(strings.Split(joined, nameSeparator))
		nameLists.Set(joined, names)
	}
	return names
}

func (c *coder) metrics(m *result.Metrics) {
	if c.reading {
		c.readMetrics(m)
		return
	}
	if !slices.Equal(m.Names, c.names) {
		c.joined, c.names = strings.Join(m.Names, nameSeparator), m.Names
	}
	c.texts(&c.joined)
	for _, value := range m.Values {
		c.data = binary.LittleEndian.AppendUint64(c.data, math.Float64bits(value))
	}
}

func (c *coder) readMetrics(m *result.Metrics) {
	var joined string
	c.texts(&joined)
	if joined == "" {
		return
	}
	if joined != c.joined {
		c.joined, c.names = joined, splitNames(joined)
	}
	raw := c.take(8 * len(c.names))
	if c.failed {
		return
	}
	m.Names, m.Values = c.names, make([]float64, len(c.names))
	for i := range m.Values {
		m.Values[i] = math.Float64frombits(binary.LittleEndian.Uint64(raw[8*i:]))
	}
}
