package memory

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// proposalSchema returns the reply that prompts/compact.tmpl asks for. Its fields
// come in the order that a model should think of them: the evidence first. Without
// the bounds, a small model stops at the first hint and summarises each message.
func proposalSchema(hints, parts int) json.RawMessage {
	return fmt.Appendf(nil, `{"type": "object", "properties": {
	"operations": {"type": "array", "minItems": %d, "items": {"type": "object", "properties": {
		"message": {"type": "integer"},
		"kind": {"type": "string", "enum": ["decision", "goal", "constraint", "problem", "tech", "fact", "preference"]},
		"quote": {"type": "string"},
		"op": {"type": "string", "enum": ["add", "confirm", "amend", "supersede", "resolve", "skip"]},
		"entry": {"type": "string"},
		"text": {"type": "string"},
		"reason": {"type": "string"},
		"owner": {"type": "string"},
		"due": {"type": "string"}
	}, "required": ["message", "kind", "quote", "op", "entry", "text", "reason", "owner", "due"], "additionalProperties": false}},
	"summaries": {"type": "array", "minItems": %d, "maxItems": %[2]d, "items": {"type": "object", "properties": {
		"part": {"type": "integer"},
		"text": {"type": "string"}
	}, "required": ["part", "text"], "additionalProperties": false}}
}, "required": ["operations", "summaries"], "additionalProperties": false}`, hints, parts)
}

// proposal is a model's reply to a compaction prompt, read but not yet checked.
type proposal struct {
	operations []proposedOperation
	summaries  map[int]string // by the part's number
	malformed  int            // operations of the wrong shape
	cutOff     bool           // the list of operations never ended
}

type proposedOperation struct {
	Message number `json:"message"`
	Quote   string `json:"quote"`
	Op      string `json:"op"`
	Kind    string `json:"kind"`
	Entry   string `json:"entry"`
	Text    string `json:"text"`
	Reason  string `json:"reason"`
	Owner   string `json:"owner"`
	Due     string `json:"due"`
}

type proposedSummary struct {
	Part number `json:"part"`
	Text string `json:"text"`
}

// number is a whole number that a model may also write as "3" or "[3]".
type number int

func (n *number) UnmarshalJSON(data []byte) error {
	value, err := strconv.Atoi(strings.Trim(string(data), `"[] `))
	*n = number(value)
	return err
}

// parseProposal reads a reply as models without a schema write it: in a code
// fence, after some prose, with a wrong type here and there, or cut off.
func parseProposal(reply string) (proposal, bool) {
	const mostStarts = 8 // braces in the prose before the object
	for range mostStarts {
		start := strings.IndexByte(reply, '{')
		if start < 0 {
			break
		}
		if p, ok := readProposal(json.NewDecoder(strings.NewReader(reply[start:]))); ok {
			return p, true
		}
		reply = reply[start+1:]
	}
	return proposal{}, false
}

// readProposal reads an object as far as it is well formed, and reports whether
// it has a list of operations.
func readProposal(decoder *json.Decoder) (p proposal, found bool) {
	p.summaries = map[int]string{}
	if _, err := decoder.Token(); err != nil {
		return p, false
	}
	for intact := true; intact && decoder.More(); {
		key, err := decoder.Token()
		if err != nil {
			break
		}
		switch key {
		case "operations":
			found = true
			intact = readList(decoder, p.addOperation)
			p.cutOff = !intact
		case "summaries":
			intact = readList(decoder, p.addSummary)
		default:
			intact = decoder.Decode(new(json.RawMessage)) == nil
		}
	}
	return p, found
}

// readList passes on each whole element of a list, and reports whether the list ended.
func readList(decoder *json.Decoder, add func(json.RawMessage)) bool {
	start, err := decoder.Token()
	if err != nil || start != json.Delim('[') {
		return err == nil && start == nil // null is an empty list
	}
	for decoder.More() {
		var element json.RawMessage
		if decoder.Decode(&element) != nil {
			return false
		}
		add(element)
	}
	_, err = decoder.Token()
	return err == nil
}

func (p *proposal) addOperation(element json.RawMessage) {
	var op proposedOperation
	if json.Unmarshal(element, &op) != nil {
		p.malformed++
		return
	}
	p.operations = append(p.operations, op)
}

// wanted returns the operations without the hints that the model turned down. One
// that another operation is about is added after all: models skip a decision for
// having been replaced, and the ledger keeps those.
func (p *proposal) wanted() []proposedOperation {
	var wanted []proposedOperation
	for _, op := range p.operations {
		if strings.EqualFold(op.Op, "skip") {
			if !slices.ContainsFunc(p.operations, func(other proposedOperation) bool {
				return other.Message != op.Message && other.Entry == strconv.Itoa(int(op.Message))
			}) {
				continue
			}
			op.Op = actionNames[add]
		}
		wanted = append(wanted, op)
	}
	return wanted
}

func (p *proposal) addSummary(element json.RawMessage) {
	var summary proposedSummary
	if json.Unmarshal(element, &summary) != nil {
		return
	}
	if _, given := p.summaries[int(summary.Part)]; !given {
		p.summaries[int(summary.Part)] = summary.Text
	}
}
