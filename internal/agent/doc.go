// Package agent is what Lorebot does, on whichever platform. Whatever is particular to
// a platform is behind [Adapter] and the optional interfaces beside it, in adapter.go.
//
// This package records what is said and answers mentions. The rest is in the packages
// under it, which wiring.go builds for each adapter and hands what they need:
//
//   - command runs slash commands, typed commands and buttons.
//   - history reads what was missed, and what came before Lorebot joined.
//   - confirm asks the platform who can read a channel, before a reply relies on it.
//   - followup says which messages in a thread are answered without a mention.
//   - watch replies to a proposal that goes against a decision.
//   - digest posts what has changed in a channel, at the time that its members chose.
//   - brief does so for one person, by DM, from all that they can read.
//   - reminder sends people their own reminders.
//   - token issues and checks the tokens of people's coding agents.
//   - files fetches and reads what people attach.
//   - schedule runs cron jobs, and compactor decides when memory is compacted.
//   - access, channelinfo, channelqueue, periodic, person and worker serve the others.
//
// # Recording
//
// An adapter hands over a batch of events (deliver.go), which is stored in one
// transaction before the platform hears that it arrived (record.go). Everything slower
// is queued, so recording never waits for a model or for the network.
//
// # One mention, one answer
//
// A mention is stored together with an ask, a durable note that it awaits an
// answer. A repeated event stores nothing, and so asks nothing. Each conversation
// answers its asks in order, in a queue of its own (inbox.go), and closes each once
// its answer is posted (answer.go). The queues are only a cache of the open asks:
// whatever a crash, a shutdown or an outage leaves open is found again in the store
// by a sweep (sweep.go). It is then posted under the same key, by which the adapter takes
// over a message that the earlier try may have left. If no answer is to come after all,
// that message is made to say so.
//
// A follow-up is stored with an ask too, and takes the same path. But it may need no
// reply, so its post is begun only when there is something to show (post.go), and is
// removed if no answer comes of it.
//
// # Adding to it
//
// A command is a row in the table of package command. Background work, such as a post
// at a set time or a download, is a package with a Config and a Run method, built in
// wiring.go and started in platform.go. A message is answered if its AnswerIn is set when
// it is recorded, so a new reason to answer is a step in deliver.go, before that.
package agent
