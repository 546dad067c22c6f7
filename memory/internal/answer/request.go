package answer

import (
	"context"
	"errors"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/tokens"
	"github.com/lorebot/lorebot/memory/internal/evidence"
	"github.com/lorebot/lorebot/memory/internal/lookup"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/modelcall"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/prompts"
	"github.com/lorebot/lorebot/storage"
)

const (
	// leastLookUpWindow is the smallest prompt that has room for tools and their results.
	leastLookUpWindow = 5000
	// leastResultRoom is the least room that is worth another round.
	leastResultRoom = 400
	// roundShare is the part of the free room that one round's results may take, unless
	// no other round can follow.
	roundShare = 0.6
	// noMoreLookUps ends the last request of an answer that could look things up.
	noMoreLookUps = "No look-ups are left. Answer from what is shown, and say what you could not check."
)

// Prompt is what a model is given to answer a question.
type Prompt struct {
	System, User string
	Parts        []Part
	// Tokens is the whole prompt, with any tools and an allowance for the chat template.
	Tokens int
	// Whole lists the messages whose whole text is in the prompt.
	Whole []chat.MessageRef
}

// Part is the size of one part of a [Prompt].
type Part struct {
	Name   string
	Tokens int
}

// request is one call to the model, and what it takes to read the reply. It holds nothing
// that was retrieved and left out, so all that is freed while the model thinks.
type request struct {
	terms  termset.Set       // the question's
	asked  []storage.Message // the asking message, if it is in the log
	images []image           // those that go with the question
	prompt Prompt
	// evidence is all that this request has shown, and those that led to its rounds.
	evidence *evidence.Set
	// maySaySilent is set if the model is told that it need not reply.
	maySaySilent bool
	// mayOffer is set if it is told that it may propose commands.
	mayOffer bool

	// looksUp is set if the request offers tools, or shows their results.
	looksUp bool
	// lookUps are the outcomes of the rounds so far, and activity says what the last did.
	lookUps  []LookUp
	activity string
	// tools is empty unless another round may follow, whose results may take resultRoom.
	tools      []modelcall.Tool
	resultRoom int
}

// instructions is the parts of a prompt that hold no chat text.
type instructions struct {
	system string
	// closing ends a prompt that offers tools, and lastClosing one that does not. With
	// nothing after the question, a small model carries on the prompt's lines instead of answering.
	closing, lastClosing string
	// room is what they, and any tools and images, leave of the window.
	room int
}

// newRequest retrieves what bears on the question, and writes as much of it as fits,
// with the results of the rounds so far.
func (in *inquiry) newRequest(ctx context.Context) (*request, error) {
	a := in.answerer
	found, err := in.retrieve(ctx)
	if err != nil {
		return nil, err
	}
	if in.last != nil && len(found.asked) < len(in.last.asked) {
		return nil, errQuestionDeleted
	}
	// The model may be another than in the last round, or have turned out smaller.
	abilities := a.Model.Abilities()
	if !abilities.Capable || a.Model.Window() < leastLookUpWindow {
		in.rounds, abilities.Tools = nil, false
	}
	abilities.Tools = abilities.Tools && !in.withoutTools && in.roundsRun < mostRounds &&
		a.Strategy.KeepsLedger() && a.AnswerTokens > a.ContextTokens
	r, err := in.write(ctx, found, abilities)
	if abilities.Tools && len(in.rounds) == 0 && (errors.Is(err, errTokensSpent) || err == nil && len(r.tools) == 0) {
		// There is no room for a round, so the one prompt should hold more than a sample.
		abilities.Tools = false
		return in.write(ctx, found, abilities)
	}
	return r, err
}

// write returns a request that fits both the window and what is left of the answer's tokens.
func (in *inquiry) write(ctx context.Context, found *retrieved, abilities modelcall.Abilities) (*request, error) {
	a, q := in.answerer, in.question
	r := &request{
		terms: found.query.Terms, asked: found.asked, looksUp: abilities.Tools || len(in.rounds) > 0,
		maySaySilent: q.Unaddressed && abilities.Capable && !in.hasShown,
		mayOffer:     q.Offerable != "" && abilities.Capable,
	}
	fixed, err := in.instructions(r, abilities)
	if err != nil {
		return nil, err
	}
	shown := evidence.NewSet(in.finder.Terms)
	if len(in.rounds) > 0 {
		shown = in.last.evidence
	}
	place := evidence.Place{Here: q.Conversation, Sources: a.sources(found), Threads: messages.NewThreads(a.Store, found.asked...)}
	if abilities.Capable {
		place.Style = evidence.Detailed
	}
	window := a.Model.Window()
	limit, leastRoom, tooLong := window, 0, modelcall.ErrPromptTooLong
	if left := a.AnswerTokens - in.spent; left < window && a.AnswerTokens > a.ContextTokens {
		limit, leastRoom, tooLong = left, modelcall.LeastRoom, errTokensSpent
	}
	// Lines are counted one by one, which can differ a little from their count
	// together. If the whole is too long, it is written again in less room.
	for room := fixed.room; ; {
		r.evidence = shown.Clone()
		b := promptBuilder{inquiry: in, found: found, request: r, writer: r.evidence.NewWriter(place, room), room: room, style: place.Style}
		parts, err := b.build(ctx)
		if err != nil {
			return nil, err
		}
		r.prompt = r.assemble(fixed.system, nil, parts, fixed.lastClosing)
		if abilities.Tools {
			in.offerTools(r, r.assemble(fixed.system, lookup.Tools(), parts, fixed.closing), window)
		}
		if r.prompt.Whole = b.writer.Whole(); r.prompt.Tokens <= limit {
			return r, nil
		}
		if room = min(room-(r.prompt.Tokens-limit), fixed.room-(window-limit)); room < leastRoom {
			return nil, tooLong
		}
	}
}

func (a *Answerer) sources(found *retrieved) evidence.Sources {
	return evidence.Sources{Scope: found.query.Scope, Clock: a.Clock}
}

// instructions renders the templates of a request, and chooses its images from the room that they leave.
func (in *inquiry) instructions(r *request, abilities modelcall.Abilities) (fixed instructions, err error) {
	a := in.answerer
	data := prompts.Data{
		Instructions: transcript.Clip(in.question.Instructions, transcript.Share(a.Model.Window(), instructionsShare)),
		Commands:     a.Commands, Capable: abilities.Capable,
	}
	if !abilities.Capable {
		data.Commands = strings.Join(a.commandsAbout(r.terms), "\n")
	}
	fixed.room = a.Model.Room()
	render := func(name prompts.Name) (text string) {
		if err == nil {
			text, fixed.room, err = a.Model.Instructions(name, data, fixed.room)
		}
		return text
	}
	fixed.system, fixed.lastClosing = render(prompts.Answer), render(prompts.Closing)
	if r.mayOffer {
		data.Offerable = in.question.Offerable
		fixed.system += "\n\n" + render(prompts.Offers)
	}
	if r.looksUp {
		data.LookUps, fixed.room = true, fixed.room-modelcall.ToolTokens(lookup.Tools())
		fixed.system += "\n\n" + render(prompts.LookUps)
		fixed.closing, fixed.lastClosing = render(prompts.Closing), noMoreLookUps+"\n"+fixed.lastClosing
	}
	if r.maySaySilent {
		unaddressed := "\n" + render(prompts.Unaddressed)
		fixed.closing, fixed.lastClosing = fixed.closing+unaddressed, fixed.lastClosing+unaddressed
	}
	if err == nil {
		r.images, err = in.chooseImages(abilities, fixed.room)
	}
	if len(r.images) > 0 {
		fixed.system += "\n\n" + render(prompts.Images)
		fixed.room -= len(r.shownImages()) * modelcall.ImageTokens
	}
	return fixed, err
}

// offerTools gives a request the prompt that has the tools, if the window and the answer's
// tokens both allow for their results in one more request.
func (in *inquiry) offerTools(r *request, withTools Prompt, window int) {
	inWindow, inBudget := window-withTools.Tokens, in.answerer.AnswerTokens-in.spent-2*withTools.Tokens
	if in.roundsRun < mostRounds-1 {
		inWindow = max(transcript.Share(inWindow, roundShare), min(inWindow, leastResultRoom))
	}
	if room := min(inWindow, inBudget); room >= leastResultRoom {
		r.prompt, r.tools, r.resultRoom = withTools, lookup.Tools(), room
	}
}

// section is one part of a prompt's user message. One without lines is left out.
type section struct{ heading, lines string }

func (r *request) assemble(system string, tools []modelcall.Tool, sections []section, closing string) Prompt {
	fixed := tokens.Count(system) + tokens.Count(closing) + modelcall.FramingTokens
	prompt := Prompt{System: system, Parts: []Part{{"instructions", fixed}}}
	if len(tools) > 0 {
		prompt.Parts = append(prompt.Parts, Part{"tools", modelcall.ToolTokens(tools)})
	}
	if shown := len(r.shownImages()); shown > 0 {
		prompt.Parts = append(prompt.Parts, Part{"shown images", shown * modelcall.ImageTokens})
	}
	var user strings.Builder
	for _, s := range sections {
		if s.lines != "" {
			text := s.heading + "\n" + s.lines
			user.WriteString(text)
			// A heading starts a new token, so the parts add up to the whole.
			prompt.Parts = append(prompt.Parts, Part{strings.ToLower(s.heading), tokens.Count(text)})
		}
	}
	for _, part := range prompt.Parts {
		prompt.Tokens += part.Tokens
	}
	prompt.User = user.String() + closing
	return prompt
}
