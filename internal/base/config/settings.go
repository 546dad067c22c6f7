package config

import (
	"slices"
	"strings"

	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/internal/text/terms"
)

// A setting ties a key to a field of a [Config].
type setting struct {
	key    string // "section.name"
	secret bool
	set    func(value) error
}

func bind[T any](key string, field *T, parse func(value) (T, error)) setting {
	_, isSecret := any(field).(*secret.String)
	return setting{key, isSecret, func(v value) (err error) {
		*field, err = parse(v)
		return err
	}}
}

// variable returns the name of the setting in the environment.
func (s setting) variable() string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(s.key, ".", "_"))
}

func (c *Config) settings() []setting {
	return slices.Concat(c.Model.settings("model"), c.FallbackModel.settings("fallback_model"), []setting{
		bind("team.time_zone", &c.Team.TimeZone, timeZone),
		bind("team.language", &c.Team.Language, oneOf(terms.Languages()...)),

		bind("storage.path", &c.Storage.Path, required(path)),
		bind("storage.encryption_key", &c.Storage.EncryptionKey, encryptionKey),
		bind("storage.vacuum_schedule", &c.Storage.VacuumSchedule, schedule),

		bind("backup.schedule", &c.Backup.Schedule, schedule),
		bind("backup.dir", &c.Backup.Dir, required(path)),
		bind("backup.keep", &c.Backup.Keep, atLeast(1)),

		bind("retention.max_age", &c.Retention.MaxAge, duration),
		bind("retention.keep_entries", &c.Retention.KeepEntries, value.boolean),
		bind("retention.erase_after_removal", &c.Retention.EraseAfterRemoval, duration),
		bind("retention.channels", &c.Retention.Channels, byChannel(duration)),

		bind("model.base_url", &c.Model.BaseURL, required(modelURL)),
		bind("fallback_model.base_url", &c.FallbackModel.BaseURL, modelURL),

		bind("embeddings.name", &c.Embeddings.Name, value.text),
		bind("embeddings.base_url", &c.Embeddings.BaseURL, modelURL),
		bind("embeddings.api_key", &c.Embeddings.APIKey, token),

		bind("memory.strategy", &c.Memory.Strategy, oneOf("ledger", "full", "window", "threshold", "halving", "budget", "tiered")),
		bind("memory.context_tokens", &c.Memory.ContextTokens, atLeast(1000)),
		bind("memory.answer_tokens", &c.Memory.AnswerTokens, atLeast(1000)),
		bind("memory.verbatim_messages", &c.Memory.VerbatimMessages, atLeast(1)),
		bind("memory.light_messages", &c.Memory.LightMessages, atLeast(1)),
		bind("memory.window_messages", &c.Memory.WindowMessages, atLeast(1)),
		bind("memory.threshold_messages", &c.Memory.ThresholdMessages, atLeast(1)),
		bind("memory.halving_messages", &c.Memory.HalvingMessages, atLeast(2)),
		bind("memory.prompts_dir", &c.Memory.PromptsDir, path),

		bind("compaction.schedule", &c.Compaction.Schedule, required(schedule)),
		bind("compaction.idle_after", &c.Compaction.IdleAfter, duration),
		bind("compaction.max_messages", &c.Compaction.MaxMessages, atLeast(1)),
		bind("compaction.concurrency", &c.Compaction.Concurrency, atLeast(1)),
		bind("compaction.modes", &c.Compaction.Modes, byChannel(oneOf("auto", "full", "search"))),

		bind("catch_up.look_back", &c.CatchUp.LookBack, duration),
		bind("catch_up.backfill", &c.CatchUp.Backfill, duration),
		bind("catch_up.stale_after", &c.CatchUp.StaleAfter, duration),

		bind("files.read_documents", &c.Files.ReadDocuments, value.boolean),
		bind("files.max_megabytes", &c.Files.MaxMegabytes, atLeast(1)),
		bind("files.describe_images", &c.Files.DescribeImages, value.boolean),

		bind("access.allow_channels", &c.Access.AllowChannels, channels),
		bind("access.deny_channels", &c.Access.DenyChannels, channels),
		bind("access.allow_users", &c.Access.AllowUsers, userIDs),
		bind("access.deny_users", &c.Access.DenyUsers, userIDs),
		bind("access.direct_messages", &c.Access.DirectMessages, value.boolean),
		bind("access.admins", &c.Access.Admins, userIDs),
		bind("access.answers_per_minute", &c.Access.AnswersPerMinute, atLeast(0)),
		bind("access.follow_up_window", &c.Access.FollowUpWindow, duration),

		bind("instructions.default", &c.Instructions.Default, value.text),
		bind("instructions.channels", &c.Instructions.Channels, byChannel(value.text)),

		bind("slack.bot_token", &c.Slack.BotToken, token),
		bind("slack.app_token", &c.Slack.AppToken, token),
		bind("slack.api_url", &c.Slack.APIURL, required(platformURL)),
		bind("slack.summary_command", &c.Slack.SummaryCommand, slashCommand),
		bind("slack.memory_command", &c.Slack.MemoryCommand, slashCommand),

		bind("discord.token", &c.Discord.Token, token),
		bind("discord.api_url", &c.Discord.APIURL, required(platformURL)),

		bind("monitoring.listen", &c.Monitoring.Listen, listenAddress),

		bind("mcp.channels", &c.MCP.Channels, channels),
		bind("mcp.listen", &c.MCP.Listen, listenAddress),
		bind("mcp.url", &c.MCP.URL, mcpURL),
		bind("mcp.tls_cert", &c.MCP.TLSCert, path),
		bind("mcp.tls_key", &c.MCP.TLSKey, path),
		bind("mcp.tls_proxy", &c.MCP.TLSProxy, value.boolean),
		bind("mcp.public_only", &c.MCP.PublicOnly, value.boolean),
		bind("mcp.token_lifetime", &c.MCP.TokenLifetime, required(duration)),
		bind("mcp.requests_per_minute", &c.MCP.RequestsPerMinute, atLeast(1)),

		bind("log.level", &c.Log.Level, logLevel),
		bind("log.format", &c.Log.Format, oneOf(LogText, LogJSON)),
	})
}

// settings returns the keys that [model] and [fallback_model] read in the same way.
func (m *Model) settings(section string) []setting {
	return []setting{
		bind(section+".name", &m.Name, value.text),
		bind(section+".api_key", &m.APIKey, token),
		bind(section+".compaction_name", &m.CompactionName, value.text),
		bind(section+".profile", &m.Profile, oneOf(Small, Capable, "")),
		bind(section+".timeout", &m.Timeout, required(duration)),
		bind(section+".max_tokens_field", &m.MaxTokensField, oneOf("auto", "max_completion_tokens", "max_tokens")),
		bind(section+".temperature", &m.Temperature, optional(between(0, 2))),
		bind(section+".reasoning_effort", &m.ReasoningEffort, value.text),
		bind(section+".reply_tokens", &m.ReplyTokens, atLeast(1)),
		bind(section+".daily_tokens", &m.DailyTokens, atLeast(0)),
		bind(section+".answer_reserve", &m.AnswerReserve, between(0, 1)),
	}
}
