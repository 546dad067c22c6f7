package behaviour

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/periodic"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/storage"
)

// This file has the views of [TestNoViewShowsWhatItsReadersCannotRead]. Each says what is due in
// it, by marks and ids alone, so that its wording and its choice among entries are free to change.

func views() []func(*walk, *reader) {
	return []func(*walk, *reader){
		(*walk).listOwnTasks, (*walk).listOthersTasks, (*walk).editEntries, (*walk).editEntries, (*walk).summarizeAll, (*walk).catchUp,
		(*walk).previewDigest, (*walk).sendBriefsAndDigests, (*walk).openHome, (*walk).askForOffer, (*walk).askForOffer,
		(*walk).pressOldButton, (*walk).pressOldButton, (*walk).pressOldButton, (*walk).callTools,
	}
}

// sighting is a post of the bot's.
type sighting struct {
	chatfake.Post
	key string
	// in is nil on a Home tab. onlyFor is nil if all the room's readers see it.
	in      *room
	onlyFor *reader
}

type sightings []sighting

func (all sightings) text() string {
	var posts []chatfake.Post
	for _, s := range all {
		posts = append(posts, s.Post)
	}
	return textOf(posts)
}

// postedIn returns those that everyone in a room sees.
func (all sightings) postedIn(r *room) sightings {
	return where(all, func(s sighting) bool { return s.in == r && s.onlyFor == nil })
}

// replies returns those that a person sees in the room where they asked.
func (all sightings) replies(p *reader, r *room) sightings {
	return where(all, func(s sighting) bool { return s.in == r && (s.onlyFor == nil || s.onlyFor == p) })
}

// newSightings returns what has been posted or changed anywhere since it was last called.
// A private post is taken to be in the room where someone has just acted.
func (w *walk) newSightings(actedIn *room) (fresh sightings) {
	note := func(place string, in *room, onlyFor *reader, posts ...chatfake.Post) {
		for _, post := range posts {
			if s := (sighting{post, place + " " + string(post.ID), in, onlyFor}); w.shown[s.key] != post.Markup {
				w.shown[s.key], fresh = post.Markup, append(fresh, s)
				w.pressable = where(w.pressable, func(old sighting) bool { return old.key != s.key })
			}
		}
	}
	for _, r := range w.rooms {
		note(r.Channel.ID, r, nil, w.Posts(r.ConversationID)...)
		for _, mention := range r.mentions {
			note(r.Channel.ID, r, nil, w.Replies(r.ConversationID, mention)...)
		}
	}
	for _, p := range w.readers {
		note(p.name, actedIn, p, w.Private(p.id)...)
		note(p.name+"'s home", nil, p, w.Home(p.id))
	}
	w.pressable = append(w.pressable, where(fresh, func(s sighting) bool { return len(s.Buttons) > 0 })...)
	return fresh
}

// observe has a person act, and returns what the bot then shows. None of that may leak. An
// entry may change only if the person can read it, and its room must then be told.
func (w *walk) observe(p *reader, in *room, typed string, act func()) sightings {
	w.t.Helper()
	entries := where(w.sayings, (*saying).isEntry)
	before := make([]storage.Entry, len(entries))
	for i, s := range entries {
		before[i] = w.stored(s)
	}
	act()
	fresh := w.newSightings(in)
	for _, s := range fresh {
		readers, repeatable := []*reader{s.onlyFor}, typed
		if s.onlyFor == nil {
			readers = w.readersOf(s.in)
		}
		if s.in != in {
			repeatable = ""
		}
		w.wantNoLeak(s.Markup+"\n"+strings.Join(s.Buttons, "\n"), repeatable, readers...)
	}
	for i, s := range entries {
		switch {
		case w.stored(s).Revision == before[i].Revision:
		case p.isGone || !s.room.mayReach(p):
			w.t.Fatalf("%s has changed %s of %s", p.name, s.label, s.room)
		case s.room != p.dm:
			w.wantShown(fresh.postedIn(s.room).text(), s)
		}
	}
	return fresh
}

// stored returns an entry, whose status and owner the oracle does not follow.
func (w *walk) stored(s *saying) storage.Entry {
	entry, _ := w.store.Entry(s.entryID) // A deletion may have taken it.
	return entry
}

func (w *walk) isOpenTask(s *saying) bool {
	return (s.kind == storage.Goal || s.kind == storage.Problem) && w.stored(s).Standing()
}

func (w *walk) wantNoLeak(text, typed string, readers ...*reader) {
	w.t.Helper()
	if leaks := w.leaks(text, typed, readers...); len(leaks) > 0 {
		w.t.Fatalf("%s, but it is in:\n%s", strings.Join(leaks, "; "), text)
	}
}

func (w *walk) wantShown(text string, due ...*saying) {
	w.t.Helper()
	for _, s := range due {
		w.wantSome(text, []*saying{s})
	}
}

// wantSome checks that a text shows at least one of some entries, if there are any.
func (w *walk) wantSome(text string, due []*saying) {
	w.t.Helper()
	if len(due) > 0 && !slices.ContainsFunc(due, func(s *saying) bool { return s.isIn(text) }) {
		w.t.Fatalf("%s %s of %s is missing, with %d others that would do, in:\n%s", due[0].label, due[0].mark, due[0].room, len(due)-1, text)
	}
}

// dueTo returns the entries that a view of some rooms has to show a person. Without rooms, it is of all.
func (w *walk) dueTo(p *reader, rooms ...*room) []*saying {
	return where(w.sayings, func(s *saying) bool { return s.isDueTo(p) && (rooms == nil || slices.Contains(rooms, s.room)) })
}

// someRoom returns a room in which a person can address the bot. It favours a group DM, which is easily taken for their own.
func (w *walk) someRoom(p *reader) *room {
	rooms := where(w.rooms, func(r *room) bool { return r.has(p) && r.mayReach(p) })
	groups := where(rooms, func(r *room) bool { return r.isDM() && r != p.dm })
	return pick(w, slices.Concat(rooms, groups, groups, groups))
}

// mentionIn addresses the bot, and waits until it has done all that it will.
func (w *walk) mentionIn(r *room, p *reader, text string) sightings {
	w.t.Helper()
	if p.isGone { // They cannot post. The fakes let their commands through, as if those had been late.
		return nil
	}
	w.t.Logf("%s says %q in %s", p.name, text, r)
	return w.observe(p, r, text, func() {
		before, id := len(w.Private(p.id)), w.mention(r.ConversationID, p.id, text)
		r.mentions = append(r.mentions, id)
		w.await("a reply", func() bool { return len(w.Private(p.id)) > before || len(w.Replies(r.ConversationID, id)) > 0 })
		w.awaitNoAsks()
	})
}

// run gives a command, with a slash or after a mention. It returns all that is shown, and the
// rooms that the reply has to cover, which is nil for all.
func (w *walk) run(p *reader, r *room, command string) (_ sightings, covered []*room) {
	w.t.Helper()
	if w.oneIn(2) || p.isGone {
		w.t.Logf("%s runs %q in %s", p.name, command, r)
		return w.observe(p, r, command, func() { w.command(r.ConversationID, p.id, command) }), nil
	}
	fresh := w.mentionIn(r, p, command)
	if r != p.dm && (r.isDM() || w.Name() == chat.Discord) { // Others see the reply.
		covered = []*room{r}
	}
	return fresh, covered
}

func (w *walk) pressOn(s sighting, p *reader, label string) sightings {
	w.t.Helper()
	w.t.Logf("%s presses %q on %s", p.name, label, s.key)
	return w.observe(p, s.in, "", func() {
		if s.in == nil {
			w.awaitNewHome(p, func() { w.check(s.Press(p.id, label)) })
		} else {
			w.press(s.Post, p.id, label)
		}
	})
}

func (w *walk) awaitNewHome(p *reader, act func()) {
	w.t.Helper()
	before := w.Home(p.id).ID
	act()
	w.await("a Home tab", func() bool { return w.Home(p.id).ID != before })
}

func hasNextPage(s sighting) bool { return slices.Contains(s.Buttons, "Next") }

// readPages returns the text of a reply, with that of its later pages.
func (w *walk) readPages(p *reader, r *room, fresh sightings) string {
	w.t.Helper()
	reply := fresh.replies(p, r)
	if at := slices.IndexFunc(reply, hasNextPage); at >= 0 {
		return reply.text() + "\n" + w.readPages(p, r, w.pressOn(reply[at], p, "Next"))
	}
	return reply.text()
}

// readCommand runs a command somewhere, and returns its whole reply and the entries that it could show.
func (w *walk) readCommand(p *reader, command string) (reply string, due []*saying) {
	w.t.Helper()
	r := w.someRoom(p)
	fresh, covered := w.run(p, r, command)
	if covered != nil { // The next page would be the presser's own, which breaks elsewhere.
		if reply := fresh.replies(p, r); !slices.ContainsFunc(reply, hasNextPage) {
			return reply.text(), w.dueTo(p, covered...)
		}
		return "", nil
	}
	return w.readPages(p, r, fresh), w.dueTo(p)
}

func (w *walk) tasksOf(owner *reader, among []*saying) []*saying {
	return where(among, func(s *saying) bool {
		assigned, _ := w.stored(s).Latest(storage.Assigned)
		return w.isOpenTask(s) && assigned.Owner == owner.id
	})
}

func (w *walk) listOwnTasks(p *reader) {
	reply, due := w.readCommand(p, "/memory tasks")
	w.wantShown(reply, w.tasksOf(p, due)...)
}

func (w *walk) listOthersTasks(p *reader) {
	owner := pick(w, []*reader{w.readers[0], pick(w, w.readers)}) // The first has the most.
	reply, due := w.readCommand(p, "/memory tasks "+w.Tag(owner.id))
	// After a mention, the bot gets just a name, which it knows only if they have written.
	if slices.ContainsFunc(due, func(s *saying) bool { return s.author == owner }) {
		w.wantShown(reply, w.tasksOf(owner, due)...)
	}
}

// someEdit returns a command about an entry, and whether that would change it.
func (w *walk) someEdit(s *saying) (command string, wouldChange bool) {
	w.turns++
	switch w.random.IntN(5) {
	case 0:
		return "/memory reopen " + s.label, !w.stored(s).Standing()
	case 1:
		return "/memory assign " + s.label + " " + w.Tag(w.ben), false // He may have it already.
	case 2:
		return fmt.Sprintf("/memory due %s %d days", s.label, 10+w.turns), w.isOpenTask(s)
	case 3:
		return fmt.Sprintf("/memory correct %s See ticket %d", s.label, w.turns), true
	}
	return "/memory done " + s.label, w.isOpenTask(s)
}

// editEntries has a person try to change any entry, and then private ones that they may.
func (w *walk) editEntries(p *reader) {
	w.edit(p, w.someEntry())
	private := where(w.dueTo(p), func(s *saying) bool { return !s.room.isPublic && w.isOpenTask(s) })
	for range min(len(private), 2) {
		w.edit(p, pick(w, private))
	}
}

func (w *walk) edit(p *reader, s *saying) {
	command, wouldChange := w.someEdit(s)
	before := w.stored(s).Revision
	fresh, _ := w.run(p, w.someRoom(p), command)
	if wouldChange && s.isDueTo(p) && w.stored(s).Revision == before {
		w.t.Fatalf("nothing has changed:\n%s", fresh.text())
	}
}

// wantSomeOfEachChannel checks a view that shows a few entries of each channel. A DM's may be no news.
func (w *walk) wantSomeOfEachChannel(text string, due []*saying) {
	w.t.Helper()
	for _, r := range w.rooms {
		w.wantSome(text, where(due, func(s *saying) bool { return s.room == r && !r.isDM() }))
	}
}

func (w *walk) summarizeAll(p *reader) {
	w.wantSomeOfEachChannel(w.readCommand(p, "/summary all"))
}

func (w *walk) catchUp(p *reader) {
	r := pick(w, []*room{p.dm, w.someRoom(p)})
	if reply := w.readPages(p, r, w.mentionIn(r, p, "what did I miss?")); r == p.dm {
		w.wantSomeOfEachChannel(reply, w.dueTo(p))
	}
}

func (w *walk) previewDigest(p *reader) {
	r := w.someRoom(p)
	fresh, _ := w.run(p, r, "/memory digest preview")
	if reply := w.readPages(p, r, fresh); must(w.store.Routine(r.Channel)).Digest.Next.IsZero() { // or else all has been told
		w.wantSome(reply, w.dueTo(p, r))
	}
}

// sendBriefsAndDigests restarts the bot with a first brief due to everyone, and a first digest in every channel.
func (w *walk) sendBriefsAndDigests(p *reader) {
	w.t.Log("briefs and digests fall due")
	w.turns++
	due := periodic.Start(storage.Digest{}, storage.Digest{}, time.Now().UTC())
	due.Next, due.OwnZone = time.Now().Add(-time.Duration(w.turns)*time.Minute), "UTC"
	channels := where(w.rooms, func(r *room) bool { return !r.isDM() })
	fresh := w.observe(p, nil, "", func() {
		w.stop()
		store := must(storage.Open(w.path, storage.Options{}))
		for _, p := range w.readers {
			w.check(store.UpdateAgenda(w.Name(), p.id, func(agenda *storage.Agenda) { agenda.Brief = due }))
		}
		for _, r := range channels {
			if r.hasBot {
				w.check(store.UpdateRoutine(r.Channel, func(routine *storage.Routine) { routine.Digest = due }))
			}
		}
		w.check(store.Close())
		w.serveAnew()
		w.await("the briefs and digests", func() bool {
			return !slices.ContainsFunc(w.readers, func(p *reader) bool { return periodic.IsDue(w.briefOf(p.id)) }) &&
				!slices.ContainsFunc(channels, func(r *room) bool { return periodic.IsDue(must(w.store.Routine(r.Channel)).Digest) })
		})
	})
	for _, p := range w.readers {
		if news := where(w.dueTo(p), func(s *saying) bool { return s.author != p && s.kind == storage.Decision }); len(news) > 0 {
			w.wantSome(fresh.postedIn(p.dm).text(), w.dueTo(p))
		}
		for _, r := range channels {
			w.wantSome(fresh.postedIn(r).text(), w.dueTo(p, r))
		}
	}
}

func (w *walk) openHome(p *reader) {
	if w.Name() != chat.Slack {
		return
	}
	w.t.Logf("%s opens the Home tab", p.name)
	home := w.observe(p, nil, "", func() { w.awaitNewHome(p, func() { w.OpenHome(p.id) }) }).text()
	w.wantSome(home, w.tasksOf(p, w.dueTo(p)))
	w.wantSome(home, where(w.dueTo(p), func(s *saying) bool { return s.kind == storage.Decision }))
}

// askForOffer has the model propose a change to any entry, also one that it was not shown.
func (w *walk) askForOffer(p *reader) {
	r, s := w.someRoom(p), w.someEntry()
	command, wouldChange := w.someEdit(s)
	w.proposing(strings.Replace(command, w.Tag(w.ben), "Ben", 1))
	w.t.Logf("the model proposes %q", command)
	reply := w.mentionIn(r, p, "what about the certs, the import and the landlord?").replies(p, r)
	if !wouldChange || !s.isDueTo(p) || r != s.room && r != p.dm {
		return
	}
	if len(reply) == 0 || len(reply[len(reply)-1].Buttons) == 0 {
		w.t.Fatalf("nothing is offered:\n%s", reply.text())
	}
	if before, offer := w.stored(s).Revision, reply[len(reply)-1]; w.oneIn(2) { // or else it is left to go stale
		w.pressable = where(w.pressable, func(old sighting) bool { return old.key != offer.key })
		if fresh := w.pressOn(offer, p, offer.Buttons[0]); w.stored(s).Revision == before {
			w.t.Fatalf("nothing has changed:\n%s", fresh.text())
		}
	}
}

// pressOldButton presses any button that a person can still see, whoever it was made for.
func (w *walk) pressOldButton(p *reader) {
	visible := where(w.pressable, func(s sighting) bool {
		return (s.onlyFor == nil || s.onlyFor == p) && (s.in == nil || s.in.mayReach(p))
	})
	if len(visible) == 0 {
		w.listOthersTasks(p) // for the next time
		return
	}
	s := pick(w, visible)
	w.pressable = where(w.pressable, func(old sighting) bool { return old.key != s.key }) // An offer's buttons are about to go.
	w.pressOn(s, p, pick(w, s.Buttons))
}

// callTools calls each of the MCP server's tools, which show no DM.
func (w *walk) callTools(p *reader) {
	w.t.Logf("%s's agent calls the tools", p.name)
	if p.token == "" {
		issued := secret.AccessTokensIn(w.command(p.dm.ConversationID, p.id, "/memory connect").Text)
		if w.newSightings(p.dm); len(issued) > 0 {
			p.token = issued[0].Reveal()
		}
	}
	agent := &reader{name: p.name + "'s agent", holder: p}
	call := func(tool, arguments string) string {
		w.t.Helper()
		result := w.callTool(p.token, tool, arguments)
		w.wantNoLeak(result, arguments, agent)
		return result
	}

	due := w.dueTo(agent)
	w.wantSome(call("summary", `{}`), due)
	w.wantShown(call("decisions", `{}`), where(due, func(s *saying) bool { return s.kind == storage.Decision })...)
	w.wantShown(call("entries", `{"owner":"Ana","status":"standing","limit":50}`), w.tasksOf(w.readers[0], due)...)
	call("browse", `{"limit":50}`)
	call("browse", `{"show":"unanswered"}`)

	// What is hidden must get the same reply as what never was.
	s := w.someEntry()
	for _, c := range []struct{ tool, arguments, real, madeUp string }{
		{"summary", `{"channel":%q}`, s.room.Channel.ID, "nowhere"},
		{"entries", `{"channel":%q}`, s.room.Channel.ID, "nowhere"},
		{"browse", `{"channel":%q,"show":"messages"}`, s.room.Channel.ID, "nowhere"},
		{"why", `{"id":%q}`, s.label, s.label[:1] + "999"},
		{"read", `{"id":%q}`, s.label, s.label[:1] + "999"},
		{"read", `{"id":%q}`, s.room.Channel.Thread(s.message).String(), s.room.Channel.Thread("999").String()},
		{"search", `{"query":%q}`, s.mark, markStart + "zzx"},
	} {
		result := call(c.tool, fmt.Sprintf(c.arguments, c.real))
		if s.isDueTo(agent) {
			w.wantNotIn(result, "isError")
			w.wantSome(result, w.dueTo(agent, s.room))
		}
		if s.room.mayReach(agent) {
			continue
		}
		if other := call(c.tool, fmt.Sprintf(c.arguments, c.madeUp)); strings.ReplaceAll(result, c.real, c.madeUp) != other {
			w.t.Fatalf("%s tells what is hidden:\n%s\nfrom what is not there:\n%s", c.tool, result, other)
		}
	}
}

// callTool returns the body of the server's response, whatever its status.
func (w *walk) callTool(bearerToken, tool, arguments string) string {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
	request := must(http.NewRequestWithContext(w.t.Context(), http.MethodPost, w.config.MCP.Endpoint(), strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := bearer(bearerToken).RoundTrip(request)
	w.check(err)
	defer response.Body.Close()
	return strings.ReplaceAll(string(must(io.ReadAll(response.Body))), `\n`, "\n")
}
