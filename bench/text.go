package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Words that carry no topic, and the commonest that do, each the most frequent first.
var (
	functionWords = strings.Fields(`the to I a it and is that of in for we you on this be with have but not if so are
		was do at as or my there they what from an when about our then out some up all by how because has been which
		should would could into after before only more than them were any other again did those while where very`)
	commonWords = strings.Fields(`think work need look time good know make test change thanks sure today issue right
		build check team update review run try new week data user fix release meeting question call error code page
		customer server deploy branch ticket config version link file doc tomorrow morning problem feature merge start
		service request log number account design report plan query script job email list project support message idea
		client database staging production queue cache token dashboard metric alert invoice payment search login table
		column index backup cluster node region endpoint timeout retry migration schema library package pipeline image
		screen button form mobile browser draft budget contract vendor partner trial pricing launch demo feedback survey
		roadmap sprint estimate scope owner access permission key certificate domain network traffic latency memory disk
		storage export import upload webhook event worker batch limit flag setting default option example comment note
		slide chart graph result sample case step order status detail reason difference answer office lunch holiday
		calendar invite interview candidate handbook policy audit incident rollback patch warning crash session profile
		slow quick small large old broken ready missing wrong weird similar simple empty local public internal manual
		waiting running looking working asking sending reading writing moving adding removing testing checking sharing
		found tried pushed opened closed changed noticed talked asked added removed started finished joined forgot`)
	interjections = strings.Split("ok,thanks!,+1,on it,lol,sounds good,yes,nice :tada:,will do,hmm,one sec,same here", ",")

	// statements are what the built-in engine makes entries of. Each %s takes a topic.
	statements = []string{
		"We decided to move the %s to %s, because the %s keeps growing.",
		"Let's go with %s for the %s, since it handles the %s.",
		"We're switching the %s from %s to %s.",
		"Our goal is to finish the %s and the %s for the %s.",
		"We need to ship the %s for the %s and %s by Friday.",
		"The %s must never touch the %s or the %s.",
		"The %s is failing on the %s after the %s.",
		"We use Postgres for the %s, the %s and the %s.",
		"The %s listens on port 8443 for the %s and the %s.",
	}
)

// vocabulary is how many words there are to draw from.
const vocabulary = 2_000_000

// author writes seeded text.
type author struct {
	*rand.Rand
	function, content *rand.Zipf
}

func newAuthor(r *rand.Rand) author {
	return author{r, rand.NewZipf(r, 1.1, 3, uint64(len(functionWords)-1)), rand.NewZipf(r, 1.3, 30, vocabulary)}
}

// message returns 100 bytes on average: a word or two, a sentence, or a paragraph.
func (a author) message(channel int) string {
	switch chance := a.Float64(); {
	case chance < 0.12:
		return interjections[a.IntN(len(interjections))]
	case chance < 0.14:
		return fmt.Sprintf(statements[a.IntN(len(statements))], a.topic(channel), a.topic(channel), a.topic(channel))
	}
	sentences := []string{a.sentence(channel)}
	for a.Float64() < 0.465 {
		sentences = append(sentences, a.sentence(channel))
	}
	return strings.Join(sentences, " ")
}

func (a author) sentence(channel int) string {
	words := make([]string, 4+a.IntN(16))
	for i := range words {
		switch chance := a.Float64(); {
		case chance < 0.47:
			words[i] = functionWords[a.function.Uint64()]
		case chance < 0.48:
			words[i] = a.identifier(channel)
		default:
			words[i] = a.word(channel)
		}
		if i < len(words)-1 && a.IntN(14) == 0 {
			words[i] += ","
		}
	}
	return capitalize(strings.Join(words, " ")) + string("....?!"[a.IntN(6)])
}

// word returns a word with a meaning. One in ten is the channel's own jargon.
func (a author) word(channel int) string {
	rank := int(a.content.Uint64())
	if a.IntN(10) == 0 {
		return coin(1000 + 100*channel + rank%100)
	}
	if rank < len(commonWords) {
		return commonWords[rank]
	}
	return coin(rank)
}

func (a author) topic(channel int) string { return a.word(channel) + " " + a.word(channel) }

// identifier returns what mostly occurs once: a ticket, a number, a hash, a name in code or a link.
func (a author) identifier(channel int) string {
	switch a.IntN(5) {
	case 0:
		return fmt.Sprintf("OPS-%d", a.IntN(20_000))
	case 1:
		return fmt.Sprint(a.IntN(1 + a.IntN(5000)))
	case 2:
		return fmt.Sprintf("%07x", a.IntN(1<<28))
	case 3:
		return a.word(channel) + capitalize(a.word(channel))
	default:
		return fmt.Sprintf("https://git.example.com/%s/pull/%d", a.word(channel), a.IntN(20_000))
	}
}

// keywords returns two to six words of the kind that a channel uses.
func (a author) keywords(channel int) string {
	words := make([]string, 2+a.IntN(5))
	for i := range words {
		words[i] = a.word(channel)
	}
	return strings.Join(words, " ")
}

func (a author) question(channel int) string {
	openings := []string{"what did we decide about the", "why do we have a", "who was working on the", "what happened last week with the"}
	return openings[a.IntN(len(openings))] + " " + a.keywords(channel) + "?"
}

// coin returns a different word for each number, the longer the larger.
func coin(n int) string {
	const consonants, vowels, endings = "bdfghjklmnprstvz", "aeiou", "kmnprt"
	var word []byte
	ending := endings[n%len(endings)]
	for n /= len(endings); n > 0 || len(word) < 4; n /= len(consonants) * len(vowels) {
		word = append(word, consonants[n%len(consonants)], vowels[n/len(consonants)%len(vowels)])
	}
	return string(append(word, ending))
}

func capitalize(text string) string {
	if strings.HasPrefix(text, "https:") {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
