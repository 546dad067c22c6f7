package quoting

import (
	"slices"
	"strings"

	"github.com/lorebot/lorebot/internal/text/lazyregexp"
)

var labels = map[string]Kind{
	"goal": Goal, "objective": Goal, "todo": Goal, "to do": Goal, "action": Goal, "action item": Goal, "next step": Goal, "task": Goal,
	"decision": Decision, "decided": Decision, "agreed": Decision, "final decision": Decision, "final call": Decision, "decision made": Decision,
	"it is decided": Decision, "we decided": Decision, "settled": Decision, "final answer": Decision, "verdict": Decision,
	"constraint": Constraint, "requirement": Constraint, "hard requirement": Constraint, "hard constraint": Constraint,
	"rule": Constraint, "new rule": Constraint, "policy": Constraint,
	"problem": Problem, "bug": Problem, "blocker": Problem, "issue": Problem, "known issue": Problem, "incident": Problem, "outage": Problem,
	"stack": TechStack, "tech stack": TechStack,
	"fact": Fact,
}

var label = lazyregexp.New(`^[*_#\s]*([\pL'’ ]{3,20}?)(?: (?:for|on) [^:]{2,30}?)?[*_]*(?::| [-–—] )[*_\s]*`)

var incident = lazyregexp.New(`(?i)\b(?:outage|incident|(?:is|are|was|were) (?:now )?(?:down|fixed|back|working again))\b`)

// cutLabel takes a label such as "Decision:" off a sentence.
func cutLabel(text string) (kind Kind, body string, ok bool) {
	if !strings.ContainsAny(text, ":-–—") {
		return 0, text, false
	}
	// "Agreed - that would help" is a reply, and no label.
	if m := label.FindStringSubmatch(text); m != nil && (strings.Contains(m[0], ":") || !strings.EqualFold(m[1], "agreed")) {
		if kind, ok := labels[strings.TrimSuffix(normalize(m[1]), "s")]; ok {
			return kind, text[len(m[0]):], true
		}
		// Minutes mark a decision with "RESOLVED:". In ordinary case, or of an outage, it reports a fix.
		if (m[1] == "RESOLVED" || m[1] == "RESOLUTION") && !incident.MatchString(text[len(m[0]):]) {
			return Decision, text[len(m[0]):], true
		}
	}
	return 0, text, false
}

// merits are the words in which options are weighed.
const merits = `\b(?:cheaper|faster|simpler|easier|safer|smaller|better|fewer|less|already|too \w+|overkill|expensive|free|saves?|avoids?|` +
	`gives us|lets us|supports|handles|scales|costs?|lacks?|reliable|would take|no need|(?:do|does) not (?:need|want|support|scale)|can not)\b`

const reasonMarkerPattern = `(?i)[,;]? (?:[-–—] )?[(\[]?(?:(?:mainly|mostly|simply|just|partly) )?(because(?: of)?|'?cause|cuz|b/?c|since|so that|given that|due to|as|so)(?:,? )|(: | [-–—]+ |—|; )`

var (
	reasonMarker = withAnySpace(reasonMarkerPattern)
	// markerHint matches wherever reasonMarker does, and far sooner rules out "has" and "some".
	markerHint = lazyregexp.AnyOf(`(?i)cause|cuz|bc|b/c|since|given that|due to`, `(?i) as `, `(?i) as,`, `(?i) so `, `(?i) so,`,
		`[(\[]`, `: `, `; `, `- `, `[^[:ascii:]]`)
	// deniedReason matches a reason that is ruled out, up to the true one if that follows.
	deniedReason = withAnySpace(`(?i)[,;]? (?:[-–—] )?\(?(?:and |but )?(?:not|never) (?:\w+ly |just |so much )?(?:because|since|due to) ` +
		`(?:.+?(?:[,;]| [-–—]| but| as) (?:but )?(?:\w+ly |rather |also |just )?(?:because(?: of)?|since|due to|for) (.+)|.+)`)
	// aim matches a purpose such as "to avoid confusion".
	aim         = withAnySpace(`(?i),? (?:(?:in order|so as) to|to (?:avoid|prevent|ensure|save|reduce|simplify)) |, to (?:keep|make|cut|stop|speed|match|allow|let|give) `)
	wantsVerb   = lazyregexp.New(`(?i)\b(?:` + intending + `)(?:s|e?d|n?ing)?$`)
	reasonFirst = withAnySpace(`(?i)^(because(?: of)?|since|given that|given|due to|as) ([^,]+), (.+)$|^(.+?)[,;] (?:so|therefore|which is why) (.+)$`)
	// clause matches what has a verb of its own, unlike "since March" or a list after a colon.
	clause = lazyregexp.AnyOf(`\b(?:is|are|was|were|has|have|had|does|do|can|will|need|needs|want|know|knows|costs?|gives?|saves?|keeps?|supports?|handles?|makes?|lets|requires?|scales?|works?|runs?|means|takes|fits|lacks?)\b`,
		`^(?:it|we|they|nobody|everyone) \w+`, merits)
	pronounFirst = lazyregexp.AnyOf(`^(?:it|we|they|that|there|nobody|everyone) `)
	merit        = lazyregexp.AnyOf(merits)
	explanation  = withAnySpace(`(?i)^(?:(?:(?:that|this|it)(?:['’]s| is| was) )?(?:(?:mainly|mostly|simply|just|partly) )?(?:because|'?cause|cuz)|` +
		`(?:mainly|mostly) (?:since|so that|due to|for|as)|so that|(?:the |our |my )?(?:main |only |real )?(?:reason|rationale)(?: being| is| was|s?:)(?: that| because)?|why:),? +(.+)`)
)

// withAnySpace returns a pattern in which a space matches a no-break one too.
func withAnySpace(pattern string) lazyregexp.Regexp {
	return lazyregexp.New(strings.ReplaceAll(pattern, " ", `\p{Zs}`))
}

// A parting is one way to read a sentence as a claim and its reason.
type parting struct {
	claim, reason string
	reasonFirst   bool
}

// partings returns the readings of a sentence, the likeliest first. The last has no reason.
func partings(text string) []parting {
	if at := deniedReason.FindStringSubmatchIndex(text); at != nil {
		if at[2] < 0 {
			return partings(text[:at[0]])
		}
		return []parting{{claim: trimClause(text[:at[0]]), reason: trimClause(text[at[2]:])}, {claim: trimClause(text)}}
	}
	var found []parting
	if m := reasonFirst.FindStringSubmatch(text); m != nil {
		if m[1] == "" || introducesReason(strings.ToLower(m[1]), normalize(m[2])) {
			found = append(found, parting{trimClause(m[3] + m[5]), trimClause(m[2] + m[4]), true})
		}
	}
	for _, at := range reasonMarkers(text) {
		marker := ""
		if at[2] >= 0 {
			marker = strings.ToLower(text[at[2]:at[3]])
		} else if text[at[0]] == ':' {
			marker = ":"
		}
		if p, ok := partAt(text, at[0], at[1]); ok && introducesReason(marker, normalize(p.reason)) {
			found = append(found, p)
		}
	}
	if at := aim.FindStringIndex(text); at != nil {
		if claim := trimClause(text[:at[0]]); !wantsVerb.MatchString(claim) {
			found = append(found, parting{claim: claim, reason: trimClause(strings.TrimPrefix(text[at[0]:], ","))})
		}
	}
	return append(found, parting{claim: trimClause(text)})
}

// reasonMarkers returns the places of a text's first few matches of reasonMarker, and of their groups.
func reasonMarkers(text string) [][]int {
	const most = 4
	if !markerHint.MatchString(text) {
		return nil
	}
	return reasonMarker.FindAllStringSubmatchIndex(text, most)
}

// introducesReason reports whether rest is a reason when it follows the marker,
// which is "" for a dash or a semicolon.
func introducesReason(marker, rest string) bool {
	switch marker {
	case "as":
		return pronounFirst.MatchString(rest) && !asAgreed.MatchString(rest)
	case "so":
		return purpose.MatchString(rest)
	case "since":
		return clause.MatchString(rest)
	case ":": // it more often opens a list, a value or the decision itself
		return (pronounFirst.MatchString(rest) || merit.MatchString(rest)) && introducesReason("", rest)
	case "":
		return clause.MatchString(rest) && !aside.MatchString(rest) && !announcement.MatchString(rest)
	case "cause":
		return pronounFirst.MatchString(rest)
	}
	return rest != ""
}

var (
	asAgreed = lazyregexp.AnyOf(`^\w+ (?:\w+ )?(?:agreed|discussed|decided|said|planned|go|did)\b`)
	purpose  = lazyregexp.AnyOf(`^(?:\w+ ){1,3}(?:can|do not|does not|never)\b`)
	aside    = lazyregexp.AnyOf(`^(?:i will|please|let me|lets|see|thanks|details|more|but|and|you|\w+ will|that is (?:final|it|decided|settled))\b`)
)

// trimClause drops the space and punctuation that cutting a sentence leaves.
func trimClause(text string) string {
	text = strings.TrimRight(strings.TrimSpace(text), ".,;!… ")
	if _, stray := unpaired(text); len(stray) > 0 && stray[len(stray)-1] == len(text)-1 {
		text = strings.TrimRight(text[:len(text)-1], ".,;!… ")
	}
	return text
}

// Reason returns the reason in a message that starts by explaining what was just
// said: "Because it is cheaper."
func Reason(message string) (quote string, ok bool) {
	all := sentences(message)
	if len(all) == 0 {
		return "", false
	}
	quote = explained(all[0].text)
	return quote, quote != ""
}

func explained(text string) string {
	m := explanation.FindStringSubmatch(text)
	if m == nil || isQuestion(text) || joke.MatchString(normalize(text)) || len(topics(normalize(m[1]))) == 0 {
		return ""
	}
	// "Because it is slow, we are dropping it" explains itself.
	if _, _, states := read(sentence{text: text}); states && reasonFirst.MatchString(text) {
		return ""
	}
	return clip(trimClause(m[1]), maxSentence)
}

// reasonAfter returns the reason for s that the next sentence gives, or "". Without
// a word such as "because", it has to weigh the thing that was chosen.
func reasonAfter(s Statement, next sentence) string {
	if quote := explained(next.text); quote != "" {
		return quote
	}
	text := normalize(next.text)
	if s.Kind != Decision || next.heading != "" || isQuestion(next.text) || joke.MatchString(text) || aside.MatchString(text) ||
		deniedReason.MatchString(" "+text) {
		return ""
	}
	if other, _, ok := read(next); ok && (other.Kind == Decision || other.Kind == Goal) {
		return ""
	}
	about := topics(normalize(s.Claim))
	related := pronounFirst.MatchString(text) || strings.Contains(text, " would ") || slices.ContainsFunc(topics(text), func(w string) bool {
		return slices.Contains(about, w) || categories[w] != ""
	})
	if related && merit.MatchString(text) || strings.HasPrefix(text, "we need ") && !strings.HasPrefix(text, "we need to ") {
		return clip(trimClause(next.text), maxSentence)
	}
	return ""
}
