package agent

import (
	"context"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/brief"
	"github.com/lorebot/lorebot/internal/agent/command"
	"github.com/lorebot/lorebot/internal/agent/compactor"
	"github.com/lorebot/lorebot/internal/agent/confirm"
	"github.com/lorebot/lorebot/internal/agent/digest"
	"github.com/lorebot/lorebot/internal/agent/files"
	"github.com/lorebot/lorebot/internal/agent/followup"
	"github.com/lorebot/lorebot/internal/agent/history"
	"github.com/lorebot/lorebot/internal/agent/person"
	"github.com/lorebot/lorebot/internal/agent/reminder"
	"github.com/lorebot/lorebot/internal/agent/token"
	"github.com/lorebot/lorebot/internal/agent/watch"
	"github.com/lorebot/lorebot/internal/agent/worker"
)

// newPlatform builds the parts that serve one adapter, and hands each what it needs.
func (b *Bot) newPlatform(adapter Adapter, compaction *compactor.Compactor) *platform {
	name, names := adapter.Platform(), commandNames(adapter)
	people := b.newPeople(adapter)
	reminders := reminder.New(reminder.Config{Platform: name, People: people, Store: b.store, Log: b.log, Post: adapter.Post})
	tokens := b.newKeeper(people)
	p := &platform{
		name: name, adapter: adapter, store: b.store, confirmations: b.confirmations, observer: b.observer, log: b.log,
		reminders: reminders,
		tokens:    tokens,
		commands:  b.newCommands(adapter, people, tokens, reminders),
		tasks:     &taskQueue{worker.NewQueues(), b.log},
		dropped:   &dropLog{platform: name, observer: b.observer, log: b.log},
		replan:    worker.NewSignal(),
		files:     b.newFetcher(adapter),
	}
	limit := &rateLimit{perMinute: b.options.Access.AnswersPerMinute, people: map[chat.UserID]*allowance{}}
	followUps := followup.Detector{
		Rules: b.options.FollowUps, Store: b.store,
		IsCommand: func(m chat.Message) bool { _, ok := names.Parse(m); return ok },
	}
	p.inbox = &inbox{
		platform: name, store: b.store, confirmations: b.confirmations, names: names, followUps: followUps, log: b.log, post: adapter.Post,
		recorder: &recorder{
			platform: name, store: b.store, access: b.access, names: names, observer: b.observer, log: b.log,
			dropped: p.dropped, grew: compaction.Check, attached: p.files.Wake,
		},
		answerer: &answerer{
			platform: name, adapter: adapter, store: b.store, memory: b.memory, access: b.access, catchUp: b.options.CatchUp,
			limit: limit, followUps: followUps, watch: func(m chat.Message) { p.watcher.Offer(m) },
			commands: p.commands, observer: b.observer, log: b.log, confirm: b.Confirm, instructions: b.Instructions,
			prepareFiles: p.files.Prepare,
		},
		answers: worker.NewQueues(), tasks: p.tasks, limit: limit,
		queued: map[chat.MessageRef]chan struct{}{}, charged: map[chat.MessageRef]bool{},
		postponed: map[chat.ChannelID]time.Time{}, leftover: map[chat.MessageRef]leftover{},
	}
	p.confirmer = b.newConfirmer(adapter, p.inbox)
	p.watcher = watch.New(watch.Config{
		Platform: name, Store: b.store, Memory: b.memory, Access: b.access, Log: b.log,
		Post: adapter.Post, Confirm: p.confirmer.Confirm, ReplyIn: p.replyIn, OverruleButton: command.OverruleButton,
	})
	p.digests = digest.New(digest.Config{
		Platform: name, Store: b.store, Memory: b.memory, Access: b.access, Location: b.options.Location, Log: b.log,
		Post: adapter.Post, RenameCommands: names.Rename, CatchingUp: p.catchingUp,
	})
	p.briefs = brief.New(brief.Config{
		Platform: name, People: people, Store: b.store, Log: b.log, Post: adapter.Post, Size: adapter.PageSize(), RenameCommands: names.Rename,
		Connected: b.connected(name), CatchingUp: p.catchingUp,
	})

	greetings := &greeter{adapter: adapter, store: b.store, access: b.access, names: names, tasks: p.tasks}
	syncing := history.Config{
		Platform: name, Limits: b.options.CatchUp, Store: b.store, Access: b.access, Inbox: p.inbox, Log: b.log,
		Invited: greetings.invited, CaughtUp: func(channel chat.ChannelID) { p.digests.CaughtUp(channel); p.briefs.CaughtUp() },
	}
	if historian, ok := adapter.(Historian); ok {
		syncing.History = historian.History
	}
	p.history = history.New(syncing)
	return p
}

// connected returns a function that reports whether a platform is connected.
func (b *Bot) connected(name chat.Platform) func() bool {
	return func() bool { _, connected := b.confirmations.Served(name); return connected }
}

func commandNames(adapter Adapter) (names command.Names) {
	if renamer, ok := adapter.(Renamer); ok {
		names.Summary, names.Memory = renamer.CommandNames()
	}
	return names
}

// newPeople returns nil if the adapter cannot deal with one person outside a channel.
func (b *Bot) newPeople(adapter Adapter) *person.Directory {
	platform, ok := adapter.(interface {
		Directory
		Messenger
	})
	if !ok {
		return nil
	}
	return &person.Directory{Name: adapter.Platform(), Platform: platform, Store: b.store, Memory: b.memory, Access: b.access, Location: b.options.Location}
}

// newKeeper returns nil if people is.
func (b *Bot) newKeeper(people *person.Directory) *token.Keeper {
	if people == nil {
		return nil
	}
	return token.NewKeeper(token.Config{Rules: b.options.Tokens, Store: b.store, People: people, Log: b.log, ConfirmPublic: b.ConfirmPublic})
}

func (b *Bot) newCommands(adapter Adapter, people *person.Directory, tokens *token.Keeper, reminders *reminder.Sender) *command.Runner {
	cfg := b.commandConfig()
	cfg.Adapter, cfg.Names, cfg.People = adapter, commandNames(adapter), people
	cfg.Tokens = tokens
	cfg.ReminderSet = reminders.Wake
	if directory, ok := adapter.(Directory); ok {
		cfg.UserAccess = directory.Access
	}
	if whisperer, ok := adapter.(Whisperer); ok {
		cfg.Whisper = whisperer.Whisper
	}
	if host, ok := adapter.(ForumHost); ok {
		cfg.IsForum = host.IsForum
	}
	return command.New(cfg)
}

func (b *Bot) newFetcher(adapter Adapter) *files.Fetcher {
	name := adapter.Platform()
	cfg := files.Config{
		Platform: name, Rules: b.options.Files, Store: b.store, Memory: b.memory, Access: b.access, Log: b.log,
		Connected: b.connected(name),
		Tried:     func(outcome FileOutcome) { b.observer.TriedFile(name, outcome) },
	}
	if source, ok := adapter.(FileSource); ok {
		cfg.Source = source
	}
	return files.New(cfg)
}

func (b *Bot) newConfirmer(adapter Adapter, in *inbox) *confirm.Confirmer {
	cfg := confirm.Config{
		Platform: adapter.Platform(), Store: b.store, Confirmations: b.confirmations, Log: b.log,
		Recording: &in.mu,
		Record: func(ctx context.Context, descriptions []chat.Event) error {
			_, err := in.recorder.record(ctx, descriptions, live)
			return err
		},
	}
	if directory, ok := adapter.(Directory); ok {
		cfg.Describe = directory.Describe
	}
	if lister, ok := adapter.(Lister); ok {
		cfg.ListPublic = lister.ListPublic
	}
	return confirm.New(cfg)
}
