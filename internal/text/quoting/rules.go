package quoting

import (
	"slices"

	"github.com/lorebot/lorebot/internal/text/lazyregexp"
)

// A rule is one way in which people state a kind of thing. Its patterns are
// matched against normalized text.
type rule struct {
	kind     Kind
	strength strength
	says     lazyregexp.List
	// unless, if set, matches the look-alikes.
	unless lazyregexp.List
	// needs, if set, is a further test of the claim as it was typed.
	needs func(claim string) bool
}

// strength is how far a rule's match can be trusted.
type strength uint8

const (
	// plain wording is sure if nothing in or around the sentence casts doubt on it.
	plain strength = iota
	// explicit wording says what it is, as "we decided" does, and is always sure.
	explicit
	// weak wording is as common in passing talk as in statements, and is never sure.
	weak
)

func (r rule) matches(claim string, text *lazyregexp.Subject) bool {
	return r.says.Match(text) && !r.unless.Match(text) && (r.needs == nil || r.needs(claim))
}

// Pieces of the patterns.
const (
	// opener allows a short phrase first: "After the review, ", "For billing ".
	opener   = `^(?:then |now |from now on,? |going forward,? |(?:for|after|as of|starting|from|in|on) [^,]{2,40}?,? |[^,]{2,40}, )?`
	adverb   = `(?:(?:now|just|all|also|still|finally|officially|definitely|really|only|already|currently|mostly|both) )*`
	subject  = `^(?:(?:after|since|when|whenever|on|in) [^,]{2,80}, |.{2,120}? (?:but|and now) )?(?:[^ ,]+ ){1,6}?`
	choosing = `use|go with|go for|stick (?:with|to)|stay (?:with|on)|switch|move|migrate|adopt|drop|replace|keep|standardi[sz]e|` +
		`stop|host|store|run|build|retire|deprecate|remove|support|require|charge|pin|freeze|postpone|cancel|target|sell|price|name`
	changing = `going with|sticking (?:with|to)|staying (?:with|on)|switching|migrating|moving|adopting|dropping|replacing|keeping|` +
		`standardi[sz]ing|retiring|deprecating|postponing|cancell?ing|reverting|going back to|ditching|sunsetting|changing|renaming`
	working = `write|draft|fix|ship|send|finish|prepare|set up|add|update|upgrade|review|deploy|release|launch|migrate|implement|build|` +
		`investigate|handle|own|take care of|take over|look into|document|test|benchmark|publish|create|file|book|schedule|deliver|` +
		`rotate|patch|rewrite|refactor|roll out|follow up|design|audit|order|contact|email|renew|merge|work on|lead|clean up|port|submit`
	goalIs     = `(?:\w+ ){0,2}(?:goal|objective|aim|target|priority|milestone|focus)(?: (?:for|this|of) [^,]{2,30}?)? (?:is|will be) `
	letsSettle = `^(?:then |fine,? )?lets (?:just )?(?:go with|stick (?:with|to)|settle on|standardi[sz]e on|lock in|commit to|go ahead with) `
	weekdays   = `monday|tuesday|wednesday|thursday|friday|saturday|sunday`
	months     = `january|february|march|april|may|june|july|august|september|october|november|december`
	aDate      = `(?:(?:next |this )?(?:` + weekdays + `)|(?:\d+\w* (?:of )?)?(?:` + months + `)|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec) \d+|` +
		`\d{4}-\d\d-\d\d|tomorrow|tonight|today|eo[dwmq]|q[1-4]|(?:the )?end of \w+|(?:next|this) (?:week|month|quarter|sprint)|the \d+(?:st|nd|rd|th))\b`
	aValue = `(?:[$€£] ?\d|\d|https?://|#\w|[a-z]+-\d|v\d|\S+\.[a-z]{2,}\b|` + aDate + `)`
	// intending are the verbs that "to" and another verb complete: "aim to ship".
	intending  = `aim|plan|try|hope|need|want|going|have|has|is|are|decide|agree|opt|vote|chose|intend|expect|attempt|remember|continue|start|promise|offer|commit|ready|happy|how|not`
	failing    = `broken|down|failing|crashing|flaky|hanging|stuck|unreachable|unresponsive|corrupt(?:ed)?|leaking|timing out|blocked (?:on|by)|(?:too|very|really|painfully) slow|red again|out of (?:memory|disk|space)`
	function   = `work|boot|start|load|mount|connect|open|install|build|compile|run|respond|launch|play|sync|render|show|recogni[sz]e|detect|resolve|log ?in|send|save|pass`
	misbehaves = `(?:is|are) (?:still )?not (?:working|loading|responding|starting|booting|showing|syncing|detected|recogni[sz]ed)|` +
		`(?:has |have )?stopped (?:working|responding)|(?:does|will|do) not (?:even |seem to )?(?:` + function + `)|no longer (?:works|boots|starts|loads)|` +
		`crashes|crashed|hangs|freezes|segfaults|panics|fails|times out|timed out|leaks|locks up|ran out of (?:memory|disk|space)|refuses to|failed (?:to|with|again|on)`
)

var (
	itIs     = lazyregexp.AnyOf(`^[^ ,]+(?: [^ ,]+)? it is(?:$|,| for| then)`)
	personal = lazyregexp.AnyOf(`\b(?:i|me|my|you|your)\b`)
	speaker  = lazyregexp.AnyOf(`\b(?:i|me|my)\b`)
	advice   = lazyregexp.AnyOf(`\b(?:you|your|try)\b`)
	// noProblem matches advice, denials, general truths and what is over.
	noProblem = lazyregexp.AnyOf(`\b(?:you|your|^try|gracefully|by design|as expected|sometimes people|usually|no longer (?:fail|crash|hang|leak)\w*|fixed|resolved|solved|works (?:fine|now|great))\b`,
		`\b(?:no|not|never|without|nothing)(?: \w+){0,2} (?:problems?|issues?|errors?|bugs?|trouble|broken|crash\w*|fail\w*|down)\b`,
		`\b(?:can not wait|can not (?:believe|remember|help|say|tell|imagine|thank)|down (?:for (?:that|it|a )|to|with))\b`,
		`^(?:i know|(?:i am|we are) (?:\w+ )?(?:down|broken))\b`, `^(?:when|until|once|where|make sure|check|see|use)\b[^,]*$`,
		`^(?:\S+ ){0,5}(?:when|after|but|and)\b(?: \S+){0,5} it\b`)

	preference = lazyregexp.AnyOf(
		`^(?:please |from now on,? |going forward,? )*(?:always|never|only) (?:answer|reply|respond|address (?:me|us)|call me)\b.* \w+`,
		`^(?:please )?(?:from now on|going forward),? (?:please )?(?:answer|reply|respond|call me)\b.* \w+`,
		`^(?:please )?(?:answer|reply|respond)\b.* (?:from now on|going forward)\b`,
		`^(?:please |always )*keep (?:your |all |the )?(?:answers|replies|responses) \w+`,
		`^(?:please |always |never |do not )+(?:use|include|put) .* in (?:your )?(?:answers|replies|responses)\b`,
		`^(?:i|we) (?:prefer|want) (?:your |\w+ )?(?:answers|replies|responses)\b`)
)

// rules are tried in order.
var rules = []rule{
	{kind: Decision, strength: explicit, says: lazyregexp.AnyOf(
		opener+`(?:we|the team) (?:have |has |are )?`+adverb+`(?:decided|agreed|settled on|opted|voted (?:to|for)|committed to|ruled out|standardi[sz]ed on)\b`,
		`^(?:(?:we [^,]{2,40}|\S+) and (?:i |we )?(?:have )?(?:decided|agreed)|decided) (?:to|on|that) `, `^i (?:have )?decided (?:that )?we `,
		`^(?:the|our) (?:final )?(?:decision|verdict|consensus) (?:is|was) `, `^it (?:is|was|has been) (?:decided|agreed) `),
		unless: lazyregexp.AnyOf(`\bagreed with\b`, `\bmy\b`)},
	{kind: Decision, says: itIs, needs: namesSomething, unless: lazyregexp.AnyOf(`^(?:\w+ )?(?:yes|no|there|here|what|how|where|that|think|sure|course|now|well|as|so|but)\b`)},

	{kind: Goal, strength: explicit, says: lazyregexp.AnyOf(`^our ` + goalIs)},
	{kind: Goal, says: lazyregexp.AnyOf(
		opener+`we (?:aim|are aiming|intend) (?:to|for) `,
		opener+`we (?:need|have|want|plan|are planning) to (?:`+working+`|get|cut|reduce|reach|hit|have|hire|move)\b.* (?:by|before) `+aDate,
		opener+`we (?:need|want|plan|are planning) to (?:ship|launch|release|migrate|cut|reduce|finish|hire|upgrade|rewrite|reach|fix) `,
		opener+`we (?:will|are going to) (?:`+working+`|have|get)\b.* by `+aDate,
		`^i (?:will|am going to) (?:`+working+`|have|get|do|take|run|move)\b.* (?:by |before |on )?`+aDate),
		unless: lazyregexp.AnyOf(`\bfor you\b`)},
	{kind: Goal, says: lazyregexp.AnyOf(`^the ` + goalIs + `(?:to |[$€£]?\d)`), needs: hasTopics(4)},
	{kind: Goal, strength: weak, says: lazyregexp.AnyOf(`^the ` + goalIs)},
	{kind: Goal, says: lazyregexp.AnyOf(`^i (?:will|am going to) (?:` + working + `) (?:up )?(?:the|a|an|our) \w+`), unless: advice, needs: hasTopics(3)},
	{kind: Goal, says: lazyregexp.AnyOf(`^\S+(?: \S+)? (?:(?:will|is going to|needs to|has to) (?:` + working + `|take|run|have|get)|to (?:` + working + `)|owns) (?:up )?(?:the|a|an|our|.* by ` + aDate + `)`),
		needs: func(claim string) bool { return owner(claim, false) != "" }, unless: personal},

	{kind: Decision, says: lazyregexp.AnyOf(
		opener+`we (?:will|shall|are (?:not )?going to) `+adverb+`(?:not |no longer )?(?:be using|`+choosing+`) `,
		opener+`we are `+adverb+`(?:not )?(?:`+changing+`) `,
		opener+`we (?:have )?`+adverb+`(?:chose|chosen|go with) `,
		opener+`we (?:will|are going to) (?:not )?(?:ship|launch|release|deploy|write|meet|hold) .*\b(?:on|in|to|with|at|every) `,
		opener+`we are (?:not |no longer )using .* (?:anymore|after all)`, opener+`we are using .* (?:instead|from now on)\b`,
		`^(?:from now on|going forward),? (?:we|all|every)\b`, letsSettle, `^lets (?:just |not )?(?:do|`+choosing+`) `),
		unless: lazyregexp.AnyOf(`\b(?:my|your?|each other)\b`, `\b(?:moving|move) (?:on|forward|along|fast|ahead)\b`, `\b(?:run (?:out|into|late)|keeping (?:busy|an eye)|stop (?:by|here|there))\b`)},
	{kind: Decision, needs: namesTechnology, says: lazyregexp.AnyOf(
		opener+`(?:we|the team) (?:have |has )?`+adverb+`(?:picked|selected|went with|switched|moved|migrated|adopted|dropped|replaced) `,
		`^\S+ instead of \S+(?: for |$)`,
		`^(?:the|our|all) (?:\S+ ){1,4}(?:will (?:use|run on|be|stay|move to|live in)|stays (?:on|in)|is moving to|moves to) `,
		subject+`(?:is|remains) (?:our|the) (?:final )?(?:choice|pick|winner)\b`),
		unless: lazyregexp.AnyOf(`\b(?:me|my|you|your|i [^a])`)},
	{kind: Decision, strength: weak, needs: namesTechnology, says: lazyregexp.AnyOf(`^(?:i am )?(?:` + changing + `) `), unless: lazyregexp.AnyOf(`\b(?:me|my|you|your|i [^a])`)},
	{kind: Decision, says: lazyregexp.AnyOf(`^(?:the|our) (?:\S+ ){1,3}(?:is|has been|was) (?:moved|moving|postponed|pushed(?: back)?|rescheduled) to ` + aDate)},

	{kind: Constraint, unless: lazyregexp.AnyOf(`\b(?:i|me|my|you|your)\b`, `\bmust (?:remember|have (?:\w+$|been|\w+ed|felt|had|taken)|feel|admit|say|be (?:so|really|very|such|a|an|some\w*|\w+ing|nice|great|hard|tough|fun|awesome|wrong|broken|down|tired|proud|stale|full|out|off|on (?:holiday|vacation|leave)|busy|sick|the))\b`,
		`\b(?:a|it|this|that|there|something|problem|cause|bug|issue|error) must\b`, `^then .* must be `),
		needs: hasTopics(2), says: lazyregexp.AnyOf(
			subject+`must `,
			subject+`(?:can not|may not) (?:exceed|go (?:over|above|below)|leave|spend|cost|be (?:more|longer|larger|stored|shared|logged))\b`,
			subject+`(?:is|are) (?:not allowed|not permitted|forbidden|prohibited|banned|mandatory|off[- ]limits|capped at|limited to|required (?:to|for|by|on|before))\b`,
			subject+`(?:has|have|needs?) to (?:stay|remain|comply|support|fit|(?:respond|load|finish) (?:in|within)|be (?:under|below|within|encrypted|approved|compatible|reviewed|signed))\b`,
			subject+`(?:needs?|requires?) (?:at least |\w+ )?(?:approvals?|reviews?|reviewers|sign-?offs?)\b`,
			`^(?:legal|compliance|security|finance|gdpr|hipaa|the (?:\w+ )?(?:contract|policy|law|client|customer|auditors?|sla|licen[cs]e)) (?:requires?|forbids?|prohibits?|mandates?) `,
			`^we (?:can not|can only) (?:afford|store|share|log|ship|deploy|use|change|break|send|support|hire|touch)\b`,
			`^(?:the |our )?(?:\S+ ){0,3}(?:budget|deadline|limit|cap|quota|sla|ceiling)(?: (?:for|on|of) [^,]{2,40}?)? (?:is|will be|stays) (?:\w+ ){0,3}`+aValue,
			`^(?:the |our )?(?:max|min)(?:imum)? (?:\S+ ){1,3}is `+aValue,
			`^we (?:only )?have a (?:\w+ )?(?:budget|limit|deadline) of `,
			`^no (?:\w+ ){0,2}(?:deploys?|deployments?|releases?|merges|changes|meetings|secrets|pii|data|dependencies|downtime) (?:on|in|after|before|during|without|until|may|leaves)\b`,
			`^(?:please )?(?:never|do not ever|we never) (?:deploy|commit|push|merge|store|log|share|force|release|expose)\b`,
			`^(?:please )?do not (?:deploy|commit|push|merge|store|log|share|release|expose)\b.* (?:on|to|in|until|without|before|after|during) `)},

	{kind: Problem, unless: noProblem, needs: hasTopics(1), says: lazyregexp.AnyOf(
		`^(?:the |our |my )(?:\S+ ){1,4}?(?:is|are|has been|have been|went) (?:still |completely |now |also )?(?:`+failing+`|overloaded)\b`,
		`^(?:\S+ ){1,3}?(?:is|are|has been|went) (?:still |completely |now )?(?:`+failing+`)(?:$|,| (?:again|since|on|in|for|after|with|when|because)\b)`)},
	{kind: Problem, unless: noProblem, needs: hasTopics(2), says: lazyregexp.AnyOf(
		subject+`(?:is|are|has been|have been) (?:still |completely |now |also )?(?:`+failing+`)\b`,
		subject+`(?:`+misbehaves+`)\b.* (?:on|in|with|for|after|since|when|whenever) \S`,
		subject+`keeps? (?:crashing|failing|freezing|dropping|timing out|restarting|disconnecting|hanging|dying)\b`,
		subject+`(?:returns?|returning|throws?|throwing|gives?|getting|seeing|gets?) (?:an? )?(?:\S+ )?[45]\d\ds?\b`,
		`^we (?:have|are having|found|hit) (?:an? |some )?(?:\w+ )?(?:problems?|issues?|trouble|bug) (?:with|in|\w+ing) \S+ \S+`,
		`^there is an? (?:\w+ )?(?:bug|leak|outage|regression|race condition|deadlock|vulnerability) (?:in|on|with) `,
		`^(?:customers|users|people) (?:are reporting|report|are complaining about) `,
		`^we are blocked (?:on|by) `)},
	{kind: Problem, unless: noProblem, needs: hasTopics(4), says: lazyregexp.AnyOf(`^(?:the|our) (?:only |main )?problem is that `)},
	{kind: Problem, strength: weak, unless: noProblem, needs: hasTopics(2), says: lazyregexp.AnyOf(
		subject+`(?:`+misbehaves+`|has no sound|gets? stuck|will not let me)\b`,
		subject+`(?:returns?|returning|throws?|throwing|gives?|getting|seeing|gets?) (?:me )?(?:an? |the )?(?:\S+ ){0,3}(?:[45]\d\ds?|errors?|exceptions?|timeouts)\b`,
		`^(?:my|the|our) (?:only |main )?problem is (?:that )?\S+ \S+ \S+`,
		`^(?:\S+ ){0,6}?(?:can not|unable to) (?:seem to )?(?:log ?in|sign in|connect|boot|mount|install|access|open|start|play|hear|upload|print|check ?out|get .* to (?:`+function+`))\b`,
		`^i (?:have|am having|found|hit|have got) (?:an? |some )?(?:\w+ )?(?:problems?|issues?|trouble|bug) (?:with|in|\w+ing) \S+ \S+`)},

	{kind: TechStack, unless: lazyregexp.AnyOf(`\b(?:i|my|you|your|not)\b`), needs: namesTechnology, says: lazyregexp.AnyOf(
		`^(?:(?:for|in|on) [^,]{2,40}?,? )?we `+adverb+`(?:use|are using|run|are running|are on|host|deploy|rely on|store|build)\b`,
		`^(?:our|the) (?:\S+ ){1,3}(?:runs? (?:on|in)|(?:is|are) (?:written|built|hosted|deployed|stored|running) (?:in|on|with|to)|uses|lives (?:in|on)) `,
		`^(?:our|the) (?:\S+ )?(?:stack|backend|frontend|database|cache|queue|ci|cdn|provider|framework) is `, `^everything (?:runs|is hosted) (?:on|in) `)},

	{kind: Fact, unless: lazyregexp.AnyOf(`\b(?:i|you|your|not)\b`), needs: hasTopics(2), says: lazyregexp.AnyOf(
		subject+`(?:listens?|runs?|is|are|is running|is listening|serves?) on port \d`,
		`^(?:the |our )?(?:\S+ ){0,3}(?:port|ticket|id|url|endpoint|address|number|version|region|date|price|cost|hostname|domain|repo|bucket|extension|code)`+
			`(?: (?:for|of) [^,]{2,40}?)? (?:is|will be) (?:now |on |at )?(?:`+aValue+`|[a-z-]+\d)`,
		`^use port \d+ for `, `^(?:ticket |issue )?(?:[a-z]+-|#)\d+ (?:tracks|covers) `,
		`^(?:\S+ ){0,6}(?:tracked|filed|logged|tracking (?:\S+ ){1,4}?) ?(?:in|as|under) (?:[a-z]+-|#)\d`,
		`^(?:the |our )?(?:\S+ ){0,3}(?:launch|release|demo|review|meeting|stand-?up|retro|offsite|audit|freeze|migration|cutover|kick-?off|renewal|workshop|conference|window) `+
			`(?:is|will be|starts|happens) (?:now |scheduled |planned |set )?(?:on |at |for |every )?(?:\d|`+aDate+`)`,
		`^(?:the|our) (?:\S+ ){1,3}(?:expires?|renews?|ends|is due|costs?) (?:on |in |at )?`+aValue,
		`^(?:the|our) (?:\S+ ){1,3}(?:is|are|lives?) (?:at|in) (?:https?://|room \w)`,
		subject+`is (?:our|the) (?:\S+ ){0,2}(?:contact|lead|owner|on-?call|manager|maintainer)\b`, subject+`is on[- ]call\b`)},
	{kind: Fact, needs: hasTopics(2), says: lazyregexp.AnyOf(`^(?:i|we) prefer \S+ (?:\S+ )?(?:over|to|for) `, `^my (?:time ?zone|pronouns|working hours) (?:is|are) `)},
}

var (
	resolved = lazyregexp.AnyOf(
		`^(?:(?:i|we) (?:have )?|just |all |finally )*(?:fixed|resolved|solved|done(?:$|[,:]| with)|finished|completed|shipped|merged|deployed the fix|patched)`,
		`\b(?:is|are|was|were|has been|have been|got) (?:now |all |finally )?(?:fixed|resolved|solved|done|finished|completed?|shipped|merged|live|sorted|back (?:up|online|to normal)|(?:green|working|passing|up) again)\b`,
		`\b(?:fixed|solved|resolved) (?:it|the|my)\b`, `\b(?:works|working|passes|passing) (?:\w+ )?(?:now|again)\b`, `\bnow (?:it )?works\b`,
		`^(?:that|it) (?:worked|did it|did the trick)\b`, `\bgot (?:\S+ ){1,3}working\b`, `\bproblem solved\b`, `\bno longer (?:fail|crash|hang|leak|time)`)
	unresolved = lazyregexp.AnyOf(`\b(?:not|never|nothing|till|almost|nearly|half|partly|partially|mostly|once|until|when|after .* is|before|will|must|should|needs?|but|how|stopped|make sure|you)\b`,
		`^fixed[- ](?:price|width|size|rate|cost)`)
)

func hasTopics(least int) func(string) bool {
	return func(claim string) bool { return len(topics(normalize(claim))) >= least }
}

func namesTechnology(claim string) bool {
	return slices.ContainsFunc(parseWords(claim), func(w word) bool { return w.category != "" || w.isName && w.chosen })
}

var capital = lazyregexp.New(`^\p{Lu}`)

func namesSomething(claim string) bool { return capital.MatchString(claim) || namesTechnology(claim) }
