// Package memory turns a log of chat into something a model can answer from, at
// a fixed cost, without losing the reasons.
//
// Each conversation has three layers. The log, kept by package storage, is every
// message word for word. The ledger is a list of entries (goals, decisions,
// constraints, problems, technology and facts), each tied by a quote to the
// message that stated it. The tiers are a light summary for each span of
// messages, and heavy summaries over runs of those.
//
// # Writing
//
// Record messages with [storage.Store.Record]. [Memory.CompactDue] and
// [Memory.Compact] then take a channel's pending messages a span at a time. One
// model call proposes operations on the ledger, and a summary for each conversation
// in the span. Code checks each operation against the messages, and commits the valid
// ones at once. The ledger is never rewritten, so an entry that no operation names
// cannot drift. Without a model, a built-in engine makes the same operations by quoting.
//
// # Reading
//
// [Memory.Answer] fills a prompt of fixed size with standing entries, summaries,
// messages recalled from the whole log and the newest messages, and turns the ids
// that the model cites into links. [Memory.Overview], [Memory.List], [Memory.Why] and
// [Memory.Search] call no language model.
//
// Whatever crosses from one channel to another goes through a [Scope]. Whatever is
// derived records what it rests on, so that deleting a message takes back all that
// came of it.
//
// # Inside
//
// This package holds the types that callers see, and wires up the packages under
// internal that do the work (memory.go). Those have types of their own, so that they
// can change while these stay as they were released. From the top down:
//
//   - answer retrieves, fills a prompt and calls the model, and lookup has the model's tools.
//   - compact runs spans, commits, folds and rebuilds. Extract makes operations from a
//     model's reply, builtin makes them by quoting, and smallmodel aids a weak model.
//   - manual makes people's own changes, and watch judges proposals.
//   - recall finds and ranks, and unanswered finds the questions with no reply.
//   - evidence keeps a prompt's ids, audience, budget and citations, and works out a basis.
//   - ledger says how each operation changes an entry.
//   - strategy, scope, roster, modelcall and transcript serve the others.
package memory
