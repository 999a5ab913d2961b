package jobfiles

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
)

// pythonValue is a value as Python prints it: an atom, a string, a list, or a dict or a dataclass, which has names.
type pythonValue struct {
	text               string
	isString, isObject bool
	isList             bool
	names              []string
	items              []pythonValue
}

var errPython = errors.New("it is no Python value")

// parsePython reads one value, and ignores what follows it.
func parsePython(text string) (pythonValue, error) {
	p := pythonParser{rest: text}
	return p.value(0)
}

type pythonParser struct{ rest string }

var closers = map[byte]byte{'{': '}', '[': ']', '(': ')'}

func (p *pythonParser) value(depth int) (pythonValue, error) {
	const deepest = 32
	p.rest = strings.TrimLeft(p.rest, " ")
	if p.rest == "" || depth > deepest {
		return pythonValue{}, errPython
	}
	switch first := p.rest[0]; {
	case first == '\'' || first == '"':
		return p.quoted()
	case first == '<': // an enum: <Mode.FULL: 2>
		inside, rest, closed := strings.Cut(p.rest[1:], ">")
		if !closed {
			return pythonValue{}, errPython
		}
		p.rest = strings.TrimLeft(rest, ">")
		name, _, _ := strings.Cut(inside, ":")
		name, _, _ = strings.Cut(name, " at 0x") // an object's address differs in every job
		return pythonValue{text: name, isString: true}, nil
	case closers[first] != 0:
		return p.members(depth)
	}
	end := strings.IndexAny(p.rest, ",:=()[]{}")
	if end <= 0 {
		return pythonValue{}, errPython
	}
	atom := pythonValue{text: strings.TrimSpace(p.rest[:end])}
	p.rest = p.rest[end:]
	if p.rest[0] == '(' { // a dataclass, whose own name says nothing
		return p.members(depth)
	}
	return atom, nil
}

func (p *pythonParser) quoted() (pythonValue, error) {
	var text strings.Builder
	for i := 1; i < len(p.rest); i++ {
		switch c := p.rest[i]; {
		case c == p.rest[0]:
			p.rest = p.rest[i+1:]
			return pythonValue{text: text.String(), isString: true}, nil
		case c == '\\' && i+1 < len(p.rest) && strings.IndexByte(`\'"`, p.rest[i+1]) >= 0:
			i++
		}
		text.WriteByte(p.rest[i])
	}
	return pythonValue{}, errPython
}

func (p *pythonParser) skip(marks string) bool {
	p.rest = strings.TrimLeft(p.rest, " ")
	found := p.rest != "" && strings.IndexByte(marks, p.rest[0]) >= 0
	if found {
		p.rest = p.rest[1:]
	}
	return found
}

func (p *pythonParser) members(depth int) (pythonValue, error) {
	var whole pythonValue
	opener := p.rest[0]
	p.rest = p.rest[1:]
	for !p.skip(string(closers[opener])) {
		item, err := p.value(depth + 1)
		if err == nil && p.skip(":=") {
			whole.names = append(whole.names, item.text)
			item, err = p.value(depth + 1)
		}
		if err != nil {
			return whole, err
		}
		whole.items = append(whole.items, item)
		p.skip(",")
	}
	whole.isObject = len(whole.names) == len(whole.items) && (len(whole.items) > 0 || opener == '{')
	whole.isList = !whole.isObject
	if whole.isList {
		whole.names = nil
	}
	return whole, nil
}

var jsonAtoms = map[string]string{"True": "true", "False": "false", "None": "null"}

// words gives the value as it would follow a flag.
func (v pythonValue) words() []string {
	switch {
	case v.isList:
		var words []string
		for _, item := range v.items {
			words = append(words, item.words()...)
		}
		return words
	case v.isString || v.text == diagnosis.Unset:
		return []string{v.text}
	case v.isObject || jsonAtoms[v.text] != "":
		return []string{string(v.appendJSON(nil))}
	}
	return []string{v.text}
}

func (v pythonValue) appendJSON(out []byte) []byte {
	switch {
	case v.isObject || v.isList:
		brackets := "[]"
		if v.isObject {
			brackets = "{}"
		}
		out = append(out, brackets[0])
		for i, item := range v.items {
			if i > 0 {
				out = append(out, ',')
			}
			if v.isObject {
				out = append(result.AppendJSONString(out, v.names[i]), ':')
			}
			out = item.appendJSON(out)
		}
		return append(out, brackets[1])
	case !v.isString && jsonAtoms[v.text] != "":
		return append(out, jsonAtoms[v.text]...)
	case !v.isString && json.Valid([]byte(v.text)):
		return append(out, v.text...)
	}
	return result.AppendJSONString(out, v.text)
}
