package command

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/person"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// request is one run of a command.
type request struct {
	Caller
	cfg       Config
	commands  commandTable
	command   command
	arguments string
	confirmed bool

	// typed is set if the command was typed as a mention.
	typed   *Typed
	attempt attempt
	// origin is the message of the log in which the caller asked for the command in plain words, if any.
	origin chat.MessageID
	// holdsPosts has its announcements gathered in held, for the caller to post with others.
	holdsPosts bool
	held       []chat.Post
	// public is set if the whole conversation will see the result.
	public bool
	// ephemeral is set if the caller typed the command, and the result is shown to them
	// alone and stays in no conversation.
	ephemeral bool

	// channel and admin are set before a command runs, unless it runs anywhere.
	channel storage.Channel
	admin   bool
	// account is set before a personal command runs on a platform.
	account person.Account
	// editable is nil until [request.editScope] has asked the platform.
	editable *memory.Scope
}

// attempt lets a command that a kill has cut short be run again, with no post made twice. A typed
// command and an accepted offer have one. It is zero for a slash command, which is not stored.
type attempt struct {
	// key and triedSince are as in [chat.Post].
	key        string
	triedSince time.Time
	// isRerun is set if an earlier process may have made the change and not announced it.
	isRerun bool
}

// once gives a post a key of the attempt's. The purpose tells it from the command's other posts.
func (a attempt) once(purpose string, post chat.Post) chat.Post {
	if a.key != "" {
		post.Key, post.TriedSince = purpose+" "+a.key, a.triedSince
	}
	return post
}

// result is what a command has to say.
type result struct {
	markdown string
	// items follow the text, which is then repeated on each page.
	items []chat.Item
	// announce has the conversation told, and not just the caller.
	announce bool
	// channelWide has it announced in the channel even when typed in a thread.
	channelWide bool
	// confirm, if set, is the label of a button that runs the command again, confirmed.
	confirm string
	// unshareable withholds the button that shares the result.
	unshareable bool
	// unannounced is set if a change was made, and its announcement failed.
	unannounced bool
}

// announcement is a result that the conversation is told.
func announcement(markdown string) result { return result{markdown: markdown, announce: true} }

// refusal is an error whose text is Markdown, meant for the caller.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	errNotServed  refusal = "I am not set up to serve you here."
	errNotInvited refusal = "I am not in this channel, so I keep no notes here. Invite me, and I will."
	errCannotRead refusal = "I can show this conversation's memory only to people who can read it."
	errReadOnly   refusal = "This chat only reads that conversation's memory. Change it from the conversation itself."
)

const toldConversation = "Done, and I have told the conversation."

// errUsage has the caller shown how the command is typed.
var errUsage = errors.New("wrong usage")

// reply runs the command, and returns one page of what the caller is to see.
func (r *request) reply(ctx context.Context, page int) chat.Reply {
	result, err := r.run(ctx)
	switch {
	case err != nil:
		return r.explain(ctx, err)
	case result.confirm != "":
		return r.askToConfirm(result)
	case !result.announce || r.inTerminal():
		return r.page(result, page)
	case result.channelWide && r.Conversation.IsThread():
		post := chat.Post{Conversation: r.Conversation.Channel.Main(), ReplyTo: r.Conversation.Thread}
		return r.announce(ctx, post, result.markdown, "Done, and I have told the whole channel.")
	case r.public: // the reply is the announcement
		return chat.Reply{Markdown: result.markdown}
	}
	return r.announce(ctx, r.here(), result.markdown, toldConversation)
}

// here returns an empty post in the caller's conversation.
func (r *request) here() chat.Post {
	post := chat.Post{Conversation: r.Conversation}
	if r.typed != nil {
		post.ReplyTo = r.typed.Message.ID
	}
	return post
}

func (r *request) run(ctx context.Context) (result, error) {
	if err := r.authorize(ctx); err != nil {
		return result{}, err
	}
	if r.command.arguments == "" && r.arguments != "" {
		return result{}, errUsage
	}
	result, err := r.command.run(ctx, r)
	result.markdown = r.cfg.Names.Rename(result.markdown)
	return result, err
}

// announce makes a post, and returns what to tell the caller.
func (r *request) announce(ctx context.Context, post chat.Post, markdown, done string) chat.Reply {
	if !r.post(ctx, post, markdown) {
		return chat.Reply{Markdown: "I could not post this for everyone to see:\n\n" + markdown}
	}
	return chat.Reply{Markdown: done}
}

// post makes a post, once however often an [attempt] is made, and reports whether it could.
func (r *request) post(ctx context.Context, post chat.Post, markdown string) bool {
	post.Reply.Markdown = markdown
	if r.holdsPosts {
		r.held = append(r.held, post)
		return true
	}
	err := r.cfg.Adapter.Post(ctx, r.attempt.once("announce", post))
	worker.Warn(ctx, r.cfg.Log, "a command's result could not be posted", err, "command", r.command.name, "conversation", r.Conversation)
	return err == nil
}

// explain turns an error into a sentence. Details that are no use to the caller,
// or not for their eyes, go to the log.
func (r *request) explain(ctx context.Context, err error) chat.Reply {
	refused, isRefusal := errors.AsType[refusal](err)
	input, isInput := errors.AsType[*memory.InputError](err)
	var text string
	switch {
	case isRefusal:
		text = string(refused)
	case isInput:
		text = markdown.Escape(input.Error()) + "\n\n" + r.commands.usage(r.command)
	case errors.Is(err, errUsage):
		text = r.commands.usage(r.command)
	case errors.Is(err, memory.ErrNoEntry):
		text = "I have no entry with that id here. `/summary full` lists them."
	default:
		text = "Sorry, something went wrong, and I could not do that."
		worker.Warn(ctx, r.cfg.Log, "a command failed", err, "command", r.command.name, "conversation", r.Conversation)
	}
	return chat.Reply{Markdown: r.cfg.Names.Rename(text)}
}

// who names the caller in an announcement.
func (r *request) who() string { return markdown.Escape(r.User.Name) }

func (r *request) inTerminal() bool { return r.cfg.Adapter == nil }

func (r *request) isRerun() bool { return r.attempt.isRerun }

// givenAt returns when the command was given, from which "tomorrow" counts also if it is run late or again.
func (r *request) givenAt() time.Time {
	if r.typed != nil {
		return r.typed.Message.Time
	}
	return time.Now()
}

// zone returns the caller's time zone if it is known, and otherwise the team's.
func (r *request) zone() *time.Location { return cmp.Or(r.account.Zone, r.cfg.Location) }
