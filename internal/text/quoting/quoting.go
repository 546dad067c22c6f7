// Package quoting finds, without a model, the sentences of English team chat that
// are worth remembering. It only ever quotes: it writes no words of its own.
//
// A message is cut into sentences, leaving out code, logs and quotations
// (sentences.go). Each loses its label and its reason (reason.go). What remains is
// dropped if it is asked, proposed, reported or joked, or cannot be understood
// alone (stance.go), and is otherwise matched against a table of the ways in which
// people state each [Kind] (rules.go). [Compare] then tells a restatement from a
// change of mind.
//
// People read the result as the team's record, so a statement that leaves any
// doubt is not marked [Statement.Sure], and is good only as a hint to a model.
package quoting

import (
	"slices"
	"strings"

	"github.com/lorebot/lorebot/internal/text/lazyregexp"
)

// Kind is what a statement states.
type Kind uint8

// The kinds of statement.
const (
	Goal Kind = iota
	Decision
	Constraint
	Problem
	TechStack
	Fact
)

func (k Kind) String() string {
	return [...]string{"goal", "decision", "constraint", "problem", "tech stack", "fact"}[k]
}

// Statement is a sentence that is worth remembering. Its texts are exact
// substrings of the message.
type Statement struct {
	Kind Kind
	// Sentence is at most 300 bytes long.
	Sentence string
	// Claim is Sentence without its reason and without a label such as "Decision:".
	// A problem or a fact keeps its cause.
	Claim string
	// Reason is the clause or the next sentence that says why, or "".
	Reason string
	// Owner is whom the sentence names to do the work, or "".
	Owner string
	// BySpeaker is set when the speaker takes on the work.
	BySpeaker bool
	// Preference is set for a fact that tells the bot how to answer.
	Preference bool
	// Sure is set if it can be recorded with nobody to check it.
	Sure bool
}

// Statements returns what a message states, in order. It reads the first 60
// sentences within the first 16 KiB.
func Statements(message string) []Statement {
	var found []Statement
	all := sentences(message)
	for i := 0; i < len(all); i++ {
		s, strength, ok := read(all[i])
		if !ok {
			continue
		}
		// What comes with a request for help is its background, unless it is the problem.
		s.Sure = strength == explicit || strength == plain && !all[i].attributed && isClear(s.Kind, s.Claim) &&
			(s.Kind == Problem || !slices.ContainsFunc(all, asksForHelp))
		if i+1 < len(all) {
			next := all[i+1]
			if retraction.MatchString(normalize(next.text)) {
				continue
			}
			if s.Reason == "" && s.Kind.hasReason() {
				if s.Reason = reasonAfter(s, next); s.Reason != "" {
					i++
				}
			}
		}
		found = append(found, s)
	}
	return found
}

func asksForHelp(s sentence) bool { return helpRequest.MatchString(s.text) }

func (k Kind) hasReason() bool { return k != Problem && k != Fact }

// read returns the statement that one sentence makes, and the strength of its wording.
func read(s sentence) (Statement, strength, bool) {
	kind, body, labelled := cutLabel(s.text)
	if !labelled && s.heading != "" {
		kind, _, labelled = cutLabel(s.heading)
	}
	if at := plea.FindStringIndex(body); at != nil {
		if s, strength, ok := read(sentence{text: body[:at[0]]}); ok && s.Kind == Problem {
			return s, strength, true
		}
	}
	for _, p := range partings(body) {
		statement, strength, ok := Statement{Kind: kind}, explicit, labelled && isLabelledClaim(p.claim)
		if !labelled {
			statement, strength, ok = classify(p.claim, p.reason != "")
		} else if !minuted.MatchString(s.text) && isLoose(p.claim) {
			strength = weak
		}
		if !ok || p.reason != "" && !statement.Kind.hasReason() {
			continue
		}
		if isUnmeant(s.text, body, p) { // asked last, since few sentences get this far
			break
		}
		statement.Sentence, statement.Claim, statement.Reason = s.text, p.claim, p.reason
		if len(s.text) > maxSentence {
			statement.Sentence, statement.Reason = p.claim, clip(p.reason, maxSentence)
		}
		if statement.Kind == Goal || statement.Kind == Problem {
			statement.Owner, statement.BySpeaker = owner(p.claim, labelled), undertaking.MatchString(normalize(p.claim))
		}
		return statement, strength, len(statement.Sentence) <= maxSentence
	}
	return Statement{}, weak, false
}

// isUnmeant reports whether a sentence asks, jokes or supposes. "Ana said it is slow,
// so we'll switch" is firm; "if it is slow, so ..." is not.
func isUnmeant(sentence, body string, p parting) bool {
	return isQuestion(body) || joke.MatchString(normalize(sentence)) || p.reasonFirst && supposition.MatchString(normalize(p.reason))
}

// plea matches the call for help after a problem, which leaves the problem stated.
var plea = lazyregexp.New(`(?i)(?:,| -) (?:any ?(?:one|body|ideas?|help)|(?:can|could|does) (?:any|some)\w+|how (?:do|can) i|what (?:do|can|should) i|please)\b`)

// isLabelledClaim reports whether what follows a label states something.
func isLabelledClaim(claim string) bool {
	text := normalize(claim)
	return len(topics(text)) > 0 && !placeholder.MatchString(text)
}

// isLoose reports whether a claim hedges or points elsewhere, as "Agreed: it is a mess" does.
func isLoose(claim string) bool {
	text := normalize(claim)
	return hedge.MatchString(text) || undecided.MatchString(text) || dangling.MatchString(text)
}

// minuted matches a label in capitals. It is typed for the record, so it vouches even for a "may".
var minuted = lazyregexp.New(`^[*_#\s]*[A-Z ]{4,}[*_]*:`)

var placeholder = lazyregexp.AnyOf(`^(?:please |let me |thanks\b|(?:see|details|more) (?:the |in |below|above|http))`,
	`^(?:maybe|perhaps|probably|possibly|i (?:think|guess)|not sure)\b`, `^(?:tb[cd]|pending|none|n/a|undecided|no decision|nothing|not yet)\b`,
	`^(?:\S+ ){0,3}(?:not (?:yet )?(?:decided|agreed|final)|to be (?:decided|discussed))\b`, `^(?:\S+ ){0,3}(?:it|this|that|them)$`, unfinished)

// classify returns the kind of an unlabelled claim, and the strength of its wording.
func classify(claim string, argued bool) (Statement, strength, bool) {
	text := normalize(claim)
	prepared := lazyregexp.SubjectOf(text)
	if preference.Match(prepared) && !supposition.Match(prepared) {
		return Statement{Kind: Fact, Preference: true}, explicit, true
	}
	for _, r := range rules {
		if r.matches(claim, prepared) {
			return Statement{Kind: r.kind}, r.strength, !isQuestion(claim) && !unsettled(text, argued) && !hearsay.MatchString(text) && standsAlone(text)
		}
	}
	return Statement{}, weak, false
}

var (
	undertaking = lazyregexp.AnyOf(`^i (?:will|am going to|am on|own|am taking|can take)\b`)
	namedOwner  = lazyregexp.New(`^@?(\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)?) (?:will|is going to|owns|is taking|takes|needs to|has to) |` +
		`^@([\pL\d._-]+) (?:will|is going to|owns|to) |(?i:owner:|owned by|assigned to) @?(\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)?|[\pL\d_-]+)`)
	// minutedOwner matches "Ana to draft the post". Only after a label is that a
	// name, and not "Forgot to draft the post".
	minutedOwner = lazyregexp.New(`^([\pL\d._-]+(?: \p{Lu}\p{Ll}+)?) to (?:` + working + `|ask|call|check|confirm|define|do|find|get|make|move|propose|remove|run|share|talk)\b`)
	nobody       = lazyregexp.AnyOf(`^(?:we|you|he|she|they|it|this|that|there|the|our|my|some\w+|any\w+|every\w+|nobody|nothing|` +
		`who|what|which|people|users|get|move|switch|talk|reply|time|today|tomorrow|` +
		`(?:` + working + `|` + intending + `|script|job|build|pipeline|cron|server|bot)s?|\w{3,}(?:ing|ment|tion)s?)\b`)
)

// owner returns the person whom a claim names to do the work, or "".
func owner(claim string, labelled bool) string {
	m := namedOwner.FindStringSubmatch(claim)
	if m == nil && labelled {
		m = minutedOwner.FindStringSubmatch(claim)
	}
	if m == nil {
		return ""
	}
	name := strings.Join(m[1:], "")
	if lower := strings.ToLower(name); nobody.MatchString(lower) || categories[lower] != "" {
		return ""
	}
	return name
}

// Resolution returns the sentence in which a message says that a problem is fixed
// or a goal is done. It may be as bare as "Fixed."
func Resolution(message string) (sentence string, ok bool) {
	for _, s := range sentences(message) {
		text := normalize(s.text)
		if _, _, labelled := cutLabel(s.text); !labelled && len(s.text) <= maxSentence && resolved.MatchString(text) && !unresolved.MatchString(text) &&
			!tentative(s.text) && !joke.MatchString(text) {
			return s.text, true
		}
	}
	return "", false
}

// outcomes are the words that say that something is over, and not what.
var outcomes = wordSet(`fixed resolved solved finish finished complete completed shipped merged patched sorted live online normal green passing passes finally`)

// Names returns how many words a [Resolution] shares with the claim of a goal or a
// problem, or 0 if it does not plainly name it. That takes the same words, or at
// least two that are a third of the shorter text's.
func Names(resolution, claim string) int {
	subject := func(text string) []string {
		return stems(slices.DeleteFunc(topics(normalize(text)), func(word string) bool { return outcomes[word] }))
	}
	said, known := subject(resolution), subject(claim)
	shared := len(slices.DeleteFunc(slices.Clone(said), func(stem string) bool { return !slices.Contains(known, stem) }))
	if slices.Equal(said, known) || shared >= 2 && 3*shared >= min(len(said), len(known)) {
		return shared
	}
	return 0
}

// Proposes reports whether a message suggests or announces doing something.
func Proposes(message string) bool {
	for _, s := range sentences(message) {
		kind, body, labelled := cutLabel(s.text)
		// Trying a thing is no plan worth keeping, but it does propose it.
		text := strings.Replace(normalize(body), "lets try ", "lets use ", 1)
		if (labelled && kind == Decision || suggestion.MatchString(text) || announcement.MatchString(text)) &&
			len(topics(text)) > 0 && !smallTalk.MatchString(text) {
			return true
		}
	}
	return false
}
