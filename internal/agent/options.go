package agent

import (
	"log/slog"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/access"
	"github.com/lorebot/lorebot/internal/agent/files"
	"github.com/lorebot/lorebot/internal/agent/followup"
	"github.com/lorebot/lorebot/internal/agent/history"
	"github.com/lorebot/lorebot/internal/agent/schedule"
	"github.com/lorebot/lorebot/internal/agent/token"
	"github.com/lorebot/lorebot/internal/base/audience"
)

// Options configures a [Bot]. With the zero value it listens everywhere,
// answers every mention and no follow-up, reads no old history or document, and runs nothing on a schedule.
type Options struct {
	// CompactionSchedule says, in cron syntax, when conversations that are due
	// are compacted.
	CompactionSchedule string
	// Jobs are further things to do on a schedule.
	Jobs []Job

	CatchUp   CatchUp
	Access    Access
	FollowUps FollowUps
	Files     Files
	Tokens    Tokens

	// Instructions are the operator's for every channel. ChannelInstructions,
	// keyed by a channel's id or name, are added to them.
	Instructions        string
	ChannelInstructions map[string]string

	// Confirmations is told what the platforms confirm. The memory must consult the
	// same one, through [memory.Options.TrustedAudience].
	Confirmations *audience.Confirmations

	Location *time.Location // the team's time zone; nil for UTC
	Logger   *slog.Logger   // nil for none
	Observer Observer       // nil for none
}

// The types of some options belong to the packages that act on them.
type (
	// CatchUp says how much history is read.
	CatchUp = history.Limits
	// Access says where Lorebot listens and whom it serves.
	Access = access.Rules
	// FollowUps says which messages are answered without a mention.
	FollowUps = followup.Rules
	// Files says what is read of the files that people post.
	Files = files.Rules
	// FileOutcome is what came of one try of a file.
	FileOutcome = files.Outcome
	// Tokens says what the tokens of people's coding agents are good for.
	Tokens = token.Rules
	// Job is work that [Bot.Serve] does on a schedule.
	Job = schedule.Job
)

// Observer is told what the bot does, for metrics and health checks. Its
// methods are called concurrently and must not block.
type Observer interface {
	// Recorded reports new messages in the log.
	Recorded(platform chat.Platform, messages int)
	// Dropped reports a message that was not stored.
	Dropped(platform chat.Platform, reason DropReason)
	// Replied reports what became of a mention, and how long that took.
	Replied(platform chat.Platform, outcome Outcome, latency time.Duration)
	// TriedFile reports what came of one try to read a file.
	TriedFile(platform chat.Platform, outcome FileOutcome)
	// Connection reports that a platform's connection came up or went down.
	Connection(platform chat.Platform, up bool)
}

// Outcome is what became of a mention or a follow-up. Its values suit a metric's label.
type Outcome string

// The outcomes.
const (
	Answered Outcome = "answered" // by the model
	Quoted   Outcome = "quoted"   // by the built-in engine
	Silent   Outcome = "silent"   // a follow-up that needed no reply
	Declined Outcome = "declined" // over the rate limit, or the queue was full
	Dropped  Outcome = "dropped"  // stale, deleted, or from someone who is not served
	Failed   Outcome = "failed"   // no answer could be made or posted
)

type unobserved struct{}

func (unobserved) Recorded(chat.Platform, int)                   {}
func (unobserved) Dropped(chat.Platform, DropReason)             {}
func (unobserved) Replied(chat.Platform, Outcome, time.Duration) {}
func (unobserved) TriedFile(chat.Platform, FileOutcome)          {}
func (unobserved) Connection(chat.Platform, bool)                {}
