package behaviour

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
	"github.com/lorebot/lorebot/storage"
)

// startWithDigest restarts the bot with the digest of #general changed, and waits
// until that has been dealt with.
func (w *world) startWithDigest(change func(*storage.Digest)) {
	w.t.Helper()
	w.stop()
	store := must(storage.Open(w.path, storage.Options{}))
	w.check(store.UpdateRoutine(w.general.Channel, func(routine *storage.Routine) { change(&routine.Digest) }))
	w.check(store.Close())
	w.start()
	w.await("the digest", func() bool { return must(w.store.Routine(w.general.Channel)).Digest.Next.After(time.Now()) })
}

// dueSince makes a digest overdue. Each digest of a test needs a time of its own,
// as real ones have, since that is what tells their posts apart.
func dueSince(ago time.Duration) func(*storage.Digest) {
	return func(digest *storage.Digest) { digest.Next = time.Now().Add(-ago) }
}

func (w *world) wantDigests(n int) []chatfake.Post {
	w.t.Helper()
	digests := slices.DeleteFunc(w.Posts(w.general), func(post chatfake.Post) bool { return !strings.Contains(post.Text, "Daily digest") })
	if len(digests) != n {
		w.t.Fatalf("got %d digests, want %d:\n%s", len(digests), n, textOf(digests))
	}
	return digests
}

func TestADigestTellsWhatChangedAndIsOtherwiseSilent(t *testing.T) {
	onBoth(t, func(w *world) {
		private := w.AddPrivateChannel("board", w.ana)
		w.start()
		w.command(w.general, w.ana, "/memory digest daily 08:30 UTC")
		w.wantIn(textOf(w.Posts(w.general)), "Ana turned on a digest", "every day at 08:30 (UTC)")
		w.decide(private, "We decided to use Zanzibar for the office because it is warm.")
		said := w.tell(w.general, w.ana, postgres)
		w.tell(w.general, w.ben, "The nightly import is failing with a timeout.")
		w.decide(w.general, "I will write the migration guide by tomorrow.")

		w.startWithDigest(dueSince(3 * time.Hour))
		first := w.wantDigests(1)[0].Text
		w.wantIn(first, "NEW DECISIONS", "Postgres", linkTo(said), "row locks",
			"NEW GOALS", "migration guide", "Owner: Ana", "OPEN PROBLEMS", "nightly import")
		w.wantNotIn(first, "Zanzibar")

		w.startWithDigest(dueSince(2 * time.Hour))
		w.wantDigests(1)

		w.decide(w.general, "We decided to use SQLite instead of Postgres because it needs no server.")
		w.startWithDigest(dueSince(time.Hour))
		w.wantIn(w.wantDigests(2)[1].Text, "NEW DECISIONS", "SQLite", "needs no server", "Was:", "Postgres", "OPEN PROBLEMS", "DUE SOON")
	})
}

func TestADigestThatWasPostedBeforeACrashIsNotPostedAgain(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		w.command(w.general, w.ana, "/memory digest daily")
		w.decide(w.general, postgres)
		var before storage.Digest
		w.startWithDigest(func(digest *storage.Digest) { dueSince(2 * time.Hour)(digest); before = *digest })
		told := must(w.store.Routine(w.general.Channel)).Digest.Told

		// The store is put back as a crash just after the post would have left it.
		// Under a new key, so that Discord's brief memory of keys cannot help.
		w.decide(w.general, "We decided to use Stripe for payments because it is cheap.")
		w.startWithDigest(func(digest *storage.Digest) {
			*digest = before
			digest.Tried, digest.Telling = before.Next.Add(2*time.Hour), told
			if w.Name() == chat.Discord {
				digest.Next = digest.Next.Add(-time.Hour)
			}
		})
		w.wantNotIn(w.wantDigests(1)[0].Text, "Stripe")

		w.startWithDigest(dueSince(time.Hour))
		second := w.wantDigests(2)[1].Text
		w.wantIn(second, "Stripe")
		w.wantNotIn(second, "Postgres")
	})
}
