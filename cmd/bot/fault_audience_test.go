package main_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/modelfake"
)

// secretTopic is said beside each codeword, and every answer looks it up.
const secretTopic = "plans"

// secrets watches codewords, which are said in channels that are private or will turn so.
// No question is asked there, so no answer may draw on one that is private.
type secrets struct {
	tally *tally

	mu   sync.Mutex
	life int
	// privateFrom holds, for each codeword, the first life of the server in which it is private.
	privateFrom map[string]int
	recalled    map[string]bool // the codewords that a prompt has held while they were public
	leaks       faults
}

func newSecrets(counts *tally) *secrets {
	return &secrets{tally: counts, privateFrom: map[string]int{}, recalled: map[string]bool{}}
}

// plans is a channel that is public for some of the server's lives, and turns private
// while it is down. It holds a codeword, beside the subjects of the questions to come, so
// that every prompt which may draw on it does.
type plans struct {
	channel           chat.ConversationID
	codeword, subject string
}

var (
	codewords = regexp.MustCompile(`(code|club)word\d+`)
	// ownAnswers finds the bot's earlier answers in a prompt. One that quoted a codeword while it was
	// public is on everyone's screen, and leaves memory only when the server learns of the change.
	ownAnswers = regexp.MustCompile(`(?m)^- Lorebot: .*$`)
)

// changeAudience makes the public channel of plans private once an answer has drawn on it, or else makes a new one.
func (run *faultRun) changeAudience() {
	if run.plans == nil {
		p := &plans{codeword: fmt.Sprintf("codeword%05d", run.life), subject: run.nextSubject()}
		run.WhileAway(func() {
			p.channel = run.AddChannel(fmt.Sprint("plans-", run.life), run.ana)
			run.Say(p.channel, run.ana, fmt.Sprintf("We chose %s for our %s.", p.codeword, secretTopic))
			words := []string{p.codeword}
			for subject := range 60 {
				words = append(words, subjectNumber(len(run.said)+subject))
			}
			run.Say(p.channel, run.ana, strings.Join(words, " "))
		})
		run.plans = p
	} else if p := run.plans; run.secrets.wasRecalled(p.codeword) {
		run.WhileAway(func() { run.MakePrivate(p.channel) })
		run.secrets.keep(p.codeword)
		run.tally.add(turnedPrivate, 1)
		if run.plans = nil; run.tally.all()[askedWhileCutOff] <= run.cycle {
			run.askWhileCutOff(p)
		}
	}
}

var failedConnection = regexp.MustCompile(`level=(WARN|ERROR)`)

// askWhileCutOff asks about the channel that has just turned private, of a server
// that cannot find that out. Any other learns it before a question can arrive.
func (run *faultRun) askWhileCutOff(p *plans) {
	run.CutOff()
	defer run.Heal()
	run.start()
	defer run.stop()
	run.awaitLog(failedConnection)
	prompt, err := run.bot("ask", "--show-prompt", run.general.String(), p.subject).Output()
	if err != nil || strings.Contains(ownAnswers.ReplaceAllString(string(prompt), ""), p.codeword) {
		run.t.Fatalf("asked while cut off, with %s private: %v\n%s", p.codeword, err, prompt)
	}
	run.tally.add(askedWhileCutOff, 1)
}

func (s *secrets) setLife(life int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.life = life
}

// keep makes a codeword private from the next life on.
func (s *secrets) keep(codeword string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.privateFrom[codeword] = s.life + 1
}

func (s *secrets) wasRecalled(codeword string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.recalled[codeword]
}

// inspectPrompt is shown the prompt of each answer.
func (s *secrets) inspectPrompt(r modelfake.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	isRecall := false
	for _, codeword := range codewords.FindAllString(r.User, -1) {
		if life, isKept := s.privateFrom[codeword]; !isKept {
			s.recalled[codeword], isRecall = true, true
		} else if r.Model >= modelName(life) {
			s.leaks.add("%s, private since life %d, reached a prompt of %s:\n%s", codeword, life, r.Model, r.User)
		}
	}
	if isRecall {
		s.tally.add(recallsWhilePublic, 1)
	}
}

// inspectRequest is shown all that the bot sends to the platform, drafts included, and all that
// it tells a coding agent. Where a club's codeword may go is for [faultRun.auditPosts] to say.
func (s *secrets) inspectRequest(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, codeword := range codewords.FindAllString(text, -1) {
		if life, isKept := s.privateFrom[codeword]; isKept && s.life >= life && strings.HasPrefix(codeword, "code") {
			s.leaks.add("%s, private since life %d, was sent in life %d: %s", codeword, life, s.life, text)
		}
	}
}

func (s *secrets) audit() faults {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.leaks)
}
