// Bench measures Lorebot's speed and size on a generated workspace, and prints a
// Markdown table of targets and figures. It runs on Unix systems, and wants a quiet
// machine and 4 GB of disk:
//
//	go run . -messages 1000000
//	go run . -messages 100000 -rows summary -dir /tmp/lorebot-bench -cpuprofile cpu.out
//
// It is a module of its own, so that Bleve is no dependency of the bot.
//
// # The workspace
//
// The workspace is a Slack export of 200 public channels, in which every twentieth
// message starts a thread. Its text is seeded nonsense of 100 bytes a message, with
// a vocabulary that follows Zipf's law. About one message in fifty states something
// that the built-in engine makes an entry of. Rows of the export have no "blocks" or
// "user_profile", which make a real one longer to read. A figure that must not grow
// with size is compared with that of a workspace a tenth as large.
//
// One message in eight has reactions, with 1.3 emoji of two people each on average.
// One in forty has a file. Of the files, 55% are images and 30% are PDFs, which Slack's
// exports only list. The rest come with their text, which becomes passages: 10% are
// snippets of 300 bytes, and 5% are emails of 3,500. These rates are estimates of a
// working team's, not measurements. A size "times the text" counts the files' text too.
//
// An import stores one channel after another. In a store that grew live, channels
// are mixed in the index, which makes it larger and a search of one channel slower.
//
// The built-in engine takes minutes to compact a million messages. So only one
// channel in five is compacted, the busiest among them, and mentions, summaries
// and look-ups go to those, or over all channels; the size of a wholly compacted file
// is that of the smaller workspace.
// With -compact 1 all of the larger one is compacted.
//
// # The company
//
// The row "personal" has a workspace of its own, whatever -messages says: 2,000 channels
// of thirty members, a tenth of them private, and a ledger of 50,000 entries from the
// last twenty weeks. So 2,500 are new each week, in about a thousand channels. Goals
// and problems make up 45%; of those 70% have an owner, and 60% get resolved. The ledger
// is written as a model's compaction would leave it, and the log holds only the messages
// that it cites. A command is timed from the fake Slack's sending it to that Slack's
// receiving the reply. That takes in asking Slack what the person can read, over loopback;
// the real Slack's round trips would come on top.
//
// # The comparison with SQLite
//
// The row "sqlite" needs the program sqlite3, with FTS5. It reads the same export's JSON
// with its own functions, and is timed from its start to its exit. The two take turns,
// three times each, and the median times are compared. SQLite has one thread, and
// otherwise gets the lighter task:
//   - It fills one FTS5 table, with Porter stems. A row is a message's text, with the names
//     and the text of its files. Its channel, author, time, thread and reactions are stored
//     beside that, and have no index. Lorebot also indexes each message's identity and its
//     place in its conversation, resolves names and markup, and masks credentials.
//   - It makes one transaction, with no journal, and syncs once at the end. A kill would
//     lose all of it. Lorebot syncs each batch.
//   - It gathers 64 MB of postings before it writes any, and merges no segments.
//
// # The comparison with Bleve
//
// Wherever there is a choice, Bleve gets the lighter task:
//   - It uses scorch, BM25 and its English analyzer, and is fed in batches of the size
//     that cost it least CPU time.
//   - It indexes each message's text and channel, but no files, with no positions, doc values or composite
//     field, and stores nothing. Lorebot also stores each message, its place in its
//     conversation and its identity, and masks credentials.
//   - It is handed messages that are already in memory. Lorebot reads the export.
//   - Its index is merged into one segment before it is searched, and that is not
//     counted. Lorebot's file is searched as the import left it.
//   - Both get the same words, any of which may match, in the same scope. A search
//     of the workspace needs no filter in Bleve. Bleve returns ids, and Lorebot
//     whole messages. Each runs the searches twice, and is timed the second time.
package main
