// Package config reads Lorebot's settings: defaults, then a TOML file, then the
// environment.
//
// It is strict, because a setting that is silently ignored is worse than a bot
// that does not start. Every fault is one line that gives the place, the cause
// and the remedy, and never a secret.
//
// To add a setting, add its field here and its row in settings.go. Tests then
// ask for it in config.example.toml and docs/configuration.md.
package config

import (
	"log/slog"
	"time"

	"github.com/lorebot/lorebot/internal/text/secret"
)

// Config holds every setting. What [Load] returns has been checked: URLs parse,
// schedules are cron specs, and numbers are in range. Channel names have no "#".
type Config struct {
	// File is the file that was read, or empty if there was none.
	File string
	// Now, if set, is memory's clock. It is no setting: the demo uses it to show its team in its own time.
	Now func() time.Time

	Team          Team
	Storage       Storage
	Backup        Backup
	Retention     Retention
	Model         Model
	FallbackModel Model // none without a Name
	Embeddings    Embeddings
	Memory        Memory
	Compaction    Compaction
	CatchUp       CatchUp
	Files         Files
	Access        Access
	Instructions  Instructions
	Slack         Slack
	Discord       Discord
	Monitoring    Monitoring
	MCP           MCP
	Log           Log
}

// Team describes the people whom Lorebot serves.
type Team struct {
	TimeZone *time.Location
	Language string // in lower case
}

// Storage describes the database file.
type Storage struct {
	Path           string
	EncryptionKey  secret.String // 64 hex digits, or empty for none
	VacuumSchedule string        // empty: never
}

// Backup describes scheduled backups.
type Backup struct {
	Schedule string // empty: never
	Dir      string
	Keep     int
}

// Retention says how long messages are kept. An age of zero is for ever.
type Retention struct {
	MaxAge            time.Duration
	KeepEntries       bool
	EraseAfterRemoval time.Duration
	Channels          map[string]time.Duration // by name or id, in place of MaxAge
}

// Model describes the chat model.
type Model struct {
	BaseURL         string
	Name            string // empty: the built-in engine
	APIKey          secret.String
	CompactionName  string // empty: Name
	Profile         Profile
	ProfileReason   string // why that is the profile, to follow "since"
	Timeout         time.Duration
	MaxTokensField  string   // "auto", "max_completion_tokens" or "max_tokens"
	Temperature     *float64 // nil: not sent
	ReasoningEffort string   // empty: not sent
	ReplyTokens     int
	DailyTokens     int     // 0: no cap
	AnswerReserve   float64 // the share of DailyTokens that only answers may use
}

// Embeddings describes the embedding model. When it has a name but no URL of its
// own, [Load] fills in the chat model's URL and key.
type Embeddings struct {
	Name    string // empty: off
	BaseURL string
	APIKey  secret.String
}

// Memory chooses a strategy and its sizes.
type Memory struct {
	Strategy          string
	ContextTokens     int
	AnswerTokens      int // for all the prompts of one answer; 0: four times ContextTokens
	VerbatimMessages  int
	LightMessages     int
	WindowMessages    int
	ThresholdMessages int
	HalvingMessages   int
	PromptsDir        string // empty: the embedded templates alone
}

// Compaction says when talk is compacted.
type Compaction struct {
	Schedule    string
	IdleAfter   time.Duration
	MaxMessages int
	Concurrency int
	Modes       map[string]string // "auto", "full" or "search", by a channel's name or id
}

// CatchUp says how far back Lorebot reads what it missed.
type CatchUp struct {
	LookBack   time.Duration
	Backfill   time.Duration
	StaleAfter time.Duration
}

// Files says what is read of the files that people post.
type Files struct {
	ReadDocuments  bool
	MaxMegabytes   int
	DescribeImages bool
}

// Access says where and whom Lorebot serves. An empty allow list allows all.
type Access struct {
	AllowChannels    []string
	DenyChannels     []string
	AllowUsers       []string
	DenyUsers        []string
	DirectMessages   bool
	Admins           []string
	AnswersPerMinute int           // for each person; 0: no limit
	FollowUpWindow   time.Duration // 0: every question needs a mention
}

// Instructions are the operator's words to the model.
type Instructions struct {
	Default  string
	Channels map[string]string // by name or id
}

// Slack describes the Slack app.
type Slack struct {
	BotToken       secret.String
	AppToken       secret.String
	APIURL         string // ends in "/"
	SummaryCommand string // starts with "/"
	MemoryCommand  string // starts with "/"
}

// Enabled reports whether Lorebot should connect to Slack.
func (s Slack) Enabled() bool { return s.BotToken != "" && s.AppToken != "" }

// Discord describes the Discord app.
type Discord struct {
	Token  secret.String // without "Bot "
	APIURL string        // ends in "/"
}

// Enabled reports whether Lorebot should connect to Discord.
func (d Discord) Enabled() bool { return d.Token != "" }

// Monitoring describes the listener for health checks and metrics.
type Monitoring struct {
	Listen string // host:port; empty: off
}

// MCP describes the servers for coding agents. Channels is for `bot mcp`, and the rest
// for the listener of `bot serve`.
type MCP struct {
	Channels []string // besides the public ones

	Listen            string // host:port; empty: off
	URL               string // as it was set; see [MCP.Endpoint]
	TLSCert, TLSKey   string // PEM files; both or neither
	TLSProxy          bool   // a proxy in front provides TLS
	PublicOnly        bool
	TokenLifetime     time.Duration
	RequestsPerMinute int // for each person
}

// Log describes the log on standard error.
type Log struct {
	Level  slog.Level
	Format LogFormat
}

// LogFormat names one of the handlers of package slog.
type LogFormat string

// The log formats.
const (
	LogText LogFormat = "text"
	LogJSON LogFormat = "json"
)

const day = 24 * time.Hour

// Default returns the settings that hold when nothing is configured.
func Default() Config {
	l := newLoader()
	l.applyProfile()
	return l.config
}

// fixedDefaults returns the defaults that do not depend on the profile.
func fixedDefaults() Config {
	return Config{
		Team:      Team{TimeZone: time.UTC, Language: "english"},
		Storage:   Storage{Path: "lorebot.db", VacuumSchedule: "30 3 * * 0"},
		Backup:    Backup{Dir: "backups", Keep: 7},
		Retention: Retention{KeepEntries: true, EraseAfterRemoval: 7 * day},
		Model: Model{
			BaseURL:        "https://api.openai.com/v1",
			Timeout:        2 * time.Minute,
			MaxTokensField: "auto",
			AnswerReserve:  0.25,
		},
		FallbackModel: Model{Timeout: 2 * time.Minute, MaxTokensField: "auto", AnswerReserve: 0.25},
		Memory: Memory{
			Strategy:          "ledger",
			VerbatimMessages:  8,
			LightMessages:     24,
			WindowMessages:    6,
			ThresholdMessages: 6,
			HalvingMessages:   20,
		},
		Compaction: Compaction{Schedule: "*/5 * * * *", IdleAfter: 30 * time.Minute, Concurrency: 2},
		CatchUp:    CatchUp{LookBack: day, Backfill: 30 * day, StaleAfter: time.Hour},
		Files:      Files{ReadDocuments: true, MaxMegabytes: 32},
		Access:     Access{DirectMessages: true, AnswersPerMinute: 6, FollowUpWindow: 10 * time.Minute},
		Slack:      Slack{APIURL: "https://slack.com/api/", SummaryCommand: "/summary", MemoryCommand: "/memory"},
		Discord:    Discord{APIURL: "https://discord.com/api/v10/"},
		MCP:        MCP{TokenLifetime: 30 * day, RequestsPerMinute: 40},
		Log:        Log{Level: slog.LevelInfo, Format: LogText},
	}
}
