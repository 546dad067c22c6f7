package memory

import (
	_ "embed"
	"encoding/json"
	"strconv"
	"strings"
)

// proposalSchema is the reply that prompts/compact.tmpl asks for. Its fields come
// in the order that a model should think of them: the evidence first.
//
//go:embed proposal.schema.json
var proposalSchema []byte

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

func (p *proposal) addSummary(element json.RawMessage) {
	var summary proposedSummary
	if json.Unmarshal(element, &summary) != nil {
		return
	}
	if _, given := p.summaries[int(summary.Part)]; !given {
		p.summaries[int(summary.Part)] = summary.Text
	}
}
