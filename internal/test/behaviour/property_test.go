package behaviour

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/base/config"
	"github.com/lorebot/lorebot/internal/service"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
	"github.com/lorebot/lorebot/internal/test/fake/modelfake"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

var audienceSeeds = flag.Int("audience-seeds", 3, "how many workspaces the audience property test tries on each platform")

// Each room's name and each message has a mark: a word of its own. Random steps change who
// can read what, and after each, people use some views. Whatever the bot then shows anyone
// must hold no mark that the oracle keeps from them, and the view must hold those that are due.
//
// A failure names its seed, which -run can choose: 'TestNoViewShows/slack/^7$' -audience-seeds 7.
func TestNoViewShowsWhatItsReadersCannotRead(t *testing.T) {
	const steps, viewsPerStep = 10, 3
	t.Parallel()
	seeds := *audienceSeeds
	if testing.Short() {
		seeds = 1
	}
	for name, newPlatform := range chatfake.All() {
		for seed := 1; seed <= seeds; seed++ {
			t.Run(fmt.Sprintf("%s/%d", name, seed), func(t *testing.T) {
				t.Parallel()
				w := newWalk(newWorld(t, newPlatform()), seed)
				var deck []func(*walk, *reader) // so that each view has its turns
				for range steps {
					w.step()
					for range viewsPerStep {
						if len(deck) == 0 {
							deck = views()
							w.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
						}
						deck[0](w, w.someone())
						deck = deck[1:]
					}
				}
			})
		}
	}
}

// walk is one seed's workspace, served as by `bot serve`.
type walk struct {
	*mcpWorld
	oracle
	random *rand.Rand
	// lastReader and lastRoom are what the latest step was about. Views favour them.
	lastReader *reader
	lastRoom   *room

	// shown has the markup of each post that was checked, by its place and id.
	shown map[string]string
	// pressable has the posts that had buttons when they were last checked.
	pressable []sighting
	// turns counts what needs a value of its own each time.
	turns int
}

func pick[T any](w *walk, items []T) T { return items[w.random.IntN(len(items))] }

func (w *walk) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *walk) someone() *reader {
	if w.lastReader != nil && !w.oneIn(3) {
		return w.lastReader
	}
	return pick(w, w.readers)
}

func (w *walk) someEntry() *saying {
	entries := where(w.sayings, (*saying).isEntry)
	if near := where(entries, func(s *saying) bool { return s.room == w.lastRoom }); len(near) > 0 && w.oneIn(2) {
		return pick(w, near)
	}
	return pick(w, entries)
}

// newWalk fills a workspace, has its talk compacted and linked, and gives everyone a token.
// Ben stays as he is, a full member who is in no private channel.
func newWalk(world *world, seed int) *walk {
	w := &walk{mcpWorld: &mcpWorld{world: world, config: config.Default()}, random: rand.New(rand.NewPCG(uint64(seed), 0)), shown: map[string]string{}}
	ana, ben := w.addReader("Ana", w.ana), w.addReader("Ben", w.ben)
	cleo, dev := w.addReader("Cleo", w.AddUser("Cleo")), w.addReader("Dev", w.AddUser("Dev"))
	channels := []*room{
		w.addChannel(true, ana, cleo, dev), w.addChannel(true, ana, cleo), w.addChannel(true, cleo, dev),
		w.addChannel(false, ana, cleo), w.addChannel(false, ana, dev),
	}
	dms := []*room{ana.dm, cleo.dm}
	if group, exists := w.GroupDM(ana.id, dev.id); exists {
		dms = append(dms, w.addRoom(&room{ConversationID: group, members: []*reader{ana, dev}}))
	}
	w.start()

	for _, r := range channels {
		w.fillChannel(r, ana)
	}
	for _, r := range dms {
		for i, p := range r.members {
			w.say(r, p, 0, []string{"Goal: I'll book the %s dentist.", "Goal: I'll return a %s parcel."}[i])
		}
	}
	ended := []*saying{
		w.say(channels[0], ana, 5*time.Hour, "Goal: I'll repaint the %s boathouse."),
		w.say(channels[0], ana, 5*time.Hour, "Constraint: no swimming off the %s jetty."),
	}
	w.awaitEvents()
	must(w.memory.Compact(w.t.Context(), memory.Job{}))
	w.findEntries()
	w.assignProblems()

	w.serveWithModel()
	w.link(ended, channels[1], cleo)
	for _, r := range channels {
		w.say(r, r.members[0], 3*time.Hour, w.Tag(r.members[1].id)+" who has the key to the %s shed?")
	}
	for _, p := range w.readers {
		p.token = w.connect(p.id)
	}
	w.awaitEvents()
	w.newSightings(ben.dm) // The answers so far were given before the oracle's time.
	w.pressable = nil
	return w
}

func (w *walk) addReader(name string, id chat.UserID) *reader {
	p := &reader{id: id, name: name}
	p.dm = w.addRoom(&room{ConversationID: w.DM(id), members: []*reader{p}})
	w.readers = append(w.readers, p)
	return p
}

func (w *walk) addRoom(r *room) *room {
	r.hasBot, w.rooms = true, append(w.rooms, r)
	return r
}

func (w *walk) addChannel(isPublic bool, members ...*reader) *room {
	r := w.addRoom(&room{name: w.newMark(), isPublic: isPublic, members: members})
	if isPublic {
		r.ConversationID = w.AddChannel(r.name)
	} else {
		r.ConversationID = w.AddPrivateChannel(r.name)
	}
	for _, p := range members { // On Discord, this is what keeps them in when it turns private.
		w.Join(r.ConversationID, p.id)
	}
	return r
}

// fillChannel states an entry of each kind. One person takes on what they can, to have pages of tasks.
func (w *walk) fillChannel(r *room, busy *reader) {
	for _, format := range []string{
		"We decided to use %s because it is cheap.", "Constraint: never deploy %s at night.", "Stack: the servers run %s.",
		"Fact: our landlord is called %s.", "Problem: the %s import is failing.",
		"Goal: I'll renew the %s certs by tomorrow.", "Goal: I'll write a %s guide.", "Goal: I'll order some %s chairs.",
	} {
		author := pick(w, r.members)
		if r.has(busy) && strings.HasPrefix(format, "Goal") {
			author = busy
		}
		w.say(r, author, 6*time.Hour, format)
	}
}

// say posts a message with a new mark, a while ago.
func (w *walk) say(r *room, author *reader, ago time.Duration, format string) *saying {
	s := &saying{mark: w.newMark(), room: r, author: author}
	var at time.Time
	if ago > 0 {
		at = time.Now().Add(-ago + time.Duration(len(w.sayings))*time.Second)
	}
	s.message = w.SayAt(r.ConversationID, author.id, fmt.Sprintf(format, s.mark), at)
	w.sayings = append(w.sayings, s)
	return s
}

// awaitEvents waits until the bot has dealt with all that has happened.
func (w *walk) awaitEvents() {
	w.t.Helper()
	w.tell(w.general, w.ben, "Hm.")
	w.awaitNoAsks()
}

// findEntries notes the entry that each message so far has become.
func (w *walk) findEntries() {
	for _, s := range w.sayings {
		entries := must(w.memory.Entries(s.room.Channel))
		at := slices.IndexFunc(entries, func(entry memory.Entry) bool { return entry.Source.Message == s.message })
		if at < 0 {
			w.t.Fatalf("the message with %s in %s gave no entry", s.mark, s.room)
		}
		s.kind, s.label = entries[at].Kind, entries[at].ID
		s.entryID = storage.EntryID(must(strconv.Atoi(s.label[1:])))
	}
}

func (w *walk) assignProblems() {
	all := must(w.memory.OperatorScope())
	for _, s := range where(w.sayings, func(s *saying) bool { return s.kind == storage.Problem }) {
		owner := pick(w, w.readers) // who may be unable to read it
		_, _, err := w.memory.Edit(all, memory.Edit{
			Entry: s.label, Act: storage.Assigned, Text: owner.name, Owner: owner.id, By: chat.Author{ID: s.author.id, Name: s.author.name},
		})
		w.check(err)
	}
}

func (w *walk) serveWithModel() {
	w.useModel(says(""))
	w.proposing("")
	w.config.Storage.Path, w.config.Compaction.Schedule = w.path, ""
	w.config.Model.BaseURL, w.config.Model.Name, w.config.Model.Profile = w.model.URL, "scripted", config.Capable
	w.config.Access.AnswersPerMinute, w.config.MCP.RequestsPerMinute = 1000, 1000
	w.serveAnew()
}

// proposing has the model propose a command, and repeat every mark that it is shown.
func (w *walk) proposing(command string) {
	w.model.Handle(func(r modelfake.Request) modelfake.Reply {
		if !r.Stream {
			return modelfake.Reply{Text: `{"operations":[],"summaries":[]}`}
		}
		marks := where(slices.Sorted(maps.Keys(wordsOf(r.System+" "+r.User))), func(word string) bool { return strings.HasPrefix(word, markStart) })
		return modelfake.Reply{Text: "I saw " + strings.Join(marks, " ") + ".\nOFFER " + command}
	})
}

func (w *walk) serveAnew() {
	w.t.Helper()
	began := time.Now()
	w.serve()
	w.awaitCaughtUp(began)
}

// link has one channel end a goal and a constraint of another.
func (w *walk) link(ended []*saying, from *room, author *reader) {
	w.say(from, author, 4*time.Hour, "The boathouse is repainted, says %s.")
	w.say(from, author, 4*time.Hour, "Swimming off the jetty is fine again, says %s.")
	w.awaitEvents()
	w.model.Handle(says(fmt.Sprintf(`{"operations":[{"message":1,"quote":"The boathouse is repainted","op":"resolve","entry":%q},`+
		`{"message":2,"quote":"Swimming off the jetty is fine again","op":"withdraw","entry":%q}],"summaries":[]}`, ended[0].label, ended[1].label)))
	must(service.Call(w.t.Context(), w.service.Client(), service.Compact{Conversation: &from.ConversationID}))
	w.proposing("")
	if linked := must(w.store.LinkedEntries(from.Channel)); len(linked) != len(ended) {
		w.t.Fatalf("got %d links, want %d", len(linked), len(ended))
	}
	for _, s := range ended {
		s.isLinked = true
	}
}

// step makes one random change, of which the bot may get no event.
func (w *walk) step() {
	change := w.someChange()
	for change == nil {
		change = w.someChange()
	}
	if !w.oneIn(4) {
		change()
		w.awaitEvents()
		return
	}
	w.t.Log("while the bot is stopped:")
	w.whileStopped(change)
	w.serveAnew()
}

// someChange returns a change to the platform and the oracle, or nil if the one drawn makes no sense now.
func (w *walk) someChange() func() {
	r := pick(w, where(w.rooms, func(r *room) bool { return !r.isDM() }))
	present := where(w.readers, func(p *reader) bool { return p.id != w.ben && !p.isGone })
	p := pick(w, present)
	s := pick(w, w.sayings)
	w.lastReader, w.lastRoom = p, r
	switch kind := w.random.IntN(14); {
	case kind < 2 && !r.has(p):
		return func() {
			w.t.Logf("%s joins %s", p.name, r)
			w.Join(r.ConversationID, p.id)
			r.members = append(r.members, p)
		}
	case kind >= 2 && kind < 8 && r.has(p) && (!r.isPublic || p.isGuest):
		return func() {
			w.t.Logf("%s leaves %s", p.name, r)
			w.Leave(r.ConversationID, p.id)
			r.members = where(r.members, func(other *reader) bool { return other != p })
		}
	case kind == 8 && len(present) > 2:
		return func() {
			w.t.Logf("%s is removed", p.name)
			w.RemoveUser(p.id)
			p.isGone = true
		}
	case kind == 9 && r.isPublic:
		w.lastReader = pick(w, where(w.readers, func(p *reader) bool { return !r.has(p) }))
		return func() {
			w.t.Logf("%s turns private", r)
			w.MakePrivate(r.ConversationID)
			r.isPublic = false
		}
	case kind == 10 && r.hasBot && w.oneIn(2):
		return func() {
			w.t.Logf("the bot is removed from %s", r)
			w.RemoveBot(r.ConversationID)
			r.hasBot = false
		}
	case kind == 11:
		return func() {
			name := "Guest" + strconv.Itoa(len(w.readers))
			w.t.Logf("%s is let into %s", name, r)
			guest := w.addReader(name, w.AddGuest(name, r.ConversationID))
			guest.isGuest, r.members, w.lastReader = true, append(r.members, guest), guest
		}
	case kind == 12 && !s.isDeleted:
		w.lastReader, w.lastRoom = s.author, s.room
		return func() {
			w.t.Logf("%s %s is deleted in %s", s.label, s.mark, s.room)
			w.Delete(s.room.ConversationID, s.message)
			s.isDeleted = true
		}
	}
	return nil
}
