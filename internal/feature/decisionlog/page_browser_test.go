package decisionlog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// show opens the page of some entries, at a fragment or at "".
func (b *browser) show(entries []memory.Entry, fragment string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "decisions.html")
	must(b.t, os.WriteFile(path, []byte(written(b.t, logOf(entries).WriteHTML)), 0o600))
	b.requested = nil
	b.open("file://" + path + fragment)
}

func (b *browser) filterBy(words string) {
	b.t.Helper()
	b.click("#words")
	b.retype(words)
}

func (b *browser) expect(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Errorf("%s\n is %q\nnot %q", expression, got, want)
	}
}

const visibleIDs = `[...document.querySelectorAll("article")].filter(a => a.checkVisibility()).map(a => a.id).join(" ")`

func (b *browser) expectVisible(ids string) {
	b.t.Helper()
	b.expect(visibleIDs, ids)
}

// expectInView checks that an element is on the screen, and that nothing covers its top or its bottom.
func (b *browser) expectInView(selector string) {
	b.t.Helper()
	b.expect(fmt.Sprintf(`{
		const element = document.querySelector(%q), box = element.getBoundingClientRect();
		[box.top + 2, box.bottom - 2].every(y => element.contains(document.elementFromPoint(box.x + box.width/2, y)));
	}`, selector), "true")
}

func (b *browser) expectText(selector, want string) {
	b.t.Helper()
	b.expect(fmt.Sprintf(`document.querySelector(%q).innerText.replace(/\s+/g, " ").trim()`, selector), want)
}

// move runs a script that moves within the page, and waits until it has.
func (b *browser) move(script string) {
	b.t.Helper()
	b.eval(`new Promise(resolve => { addEventListener("hashchange", () => resolve(), {once: true}); ` + script + ` })`)
}

// expectQuiet checks that the page loaded nothing but itself, and without a fault.
func (b *browser) expectQuiet() {
	b.t.Helper()
	if len(b.requested) != 1 || len(b.complaints) > 0 {
		b.t.Errorf("the page asked for %q, and the browser complained of %q", b.requested, b.complaints)
	}
}

// ferry returns a fictional ledger whose words are easy to mistake for each other.
func ferry() []memory.Entry {
	of := func(id string, kind memory.Kind, text string, source memory.Source) memory.Entry {
		return memory.Entry{ID: id, Kind: kind, Status: memory.Standing, Text: text, Source: source}
	}
	entries := []memory.Entry{
		of("G11", storage.Goal, "Send the e-mail about C++ and 東京の港", said("Søren", "ops", 39)),
		of("D9", storage.Decision, "We're moving to *Postgres* :tada:", said("Maya", "ops", 33)),
		of("P6", storage.Problem, "Tickets show ~local~ `UTC` times", said("Inês", "design", 25)),
		of("D8", storage.Decision, "Queue jobs in Redis", said("Ben", "ops", 5)),
		of("G1", storage.Goal, "Go live for Skerry Lines", said("Ben", "ops", 2)),
	}
	entries[0].Owner, entries[0].Due = "Søren", "2026-04-09"
	entries[1].Replaces = []string{"D8"}
	entries[2].Status, entries[2].Ended = memory.Resolved, new(said("Tomás", "design", 26))
	entries[2].Ended.Quote = "_Fixed_: they use the port's zone :white_check_mark:"
	entries[3].Status, entries[3].ReplacedBy = memory.Replaced, "D9"
	entries[4].Source.Quote = "live before the regatta"
	return entries
}

// longLog returns [team] between enough other entries to fill several screens.
func longLog() []memory.Entry {
	var newer, older []memory.Entry
	for i := range 12 {
		filler := memory.Entry{ID: fmt.Sprint("D", 100+i), Kind: storage.Decision, Status: memory.Standing, Text: "Filler", Source: said("Eli", "ops", 200-10*i)}
		newer = append(newer, filler)
		filler.ID, filler.Kind, filler.Owner, filler.Source = fmt.Sprint("G", 200+i), storage.Goal, fmt.Sprint("Owner ", i%4), said("Eli", "ops", 1)
		older = append(older, filler)
	}
	return slices.Concat(newer, team(), older)
}

// TestThePageInABrowser starts one browser for all its cases, since that takes longer than any of them.
func TestThePageInABrowser(t *testing.T) {
	b := newBrowser(t)
	for _, check := range []struct {
		name string
		run  func(*browser)
	}{
		{"words match from their start", wordsMatchFromTheirStart},
		{"filters combine", filtersCombine},
		{"a link shows its entry whole", aLinkShowsItsEntryWhole},
		{"a link to nothing says so", aLinkToNothingSaysSo},
		{"the filter is in view and in the address", theFilterIsInViewAndInTheAddress},
		{"print", printNamesTheFilterAndKeepsHeadings},
		{"cards say how they ended", cardsSayHowTheyEnded},
		{"keyboard", theKeyboardIsEnough},
		{"no script", thePageIsWholeWithoutScript},
		{"chat text on a dark phone", chatTextFitsADarkPhone},
		{"an empty log", anEmptyLogHasNoFilters},
		{"the policy stops markup that escaping missed", thePolicyStopsMarkup},
	} {
		t.Run(check.name, func(t *testing.T) {
			b.t = t
			b.emulate(1100, 700, "light")
			check.run(b)
		})
	}
}

func wordsMatchFromTheirStart(b *browser) {
	b.show(ferry(), "")
	b.click("#words")
	for query, ids := range map[string]string{
		"Inês": "P6", "ines": "P6", "soren": "G11", "@Maya": "D9", "#design": "P6", "gres": "", "postg": "D9",
		"G1": "G1", "g11": "G11", "#G1,": "G1", "D8": "D9 D8",
		"we’re": "D9", "we're": "D9", "redis?": "D9 D8", `"(redis)"`: "D9 D8", "email": "G11", "e–mail": "G11", "c++": "G11", "京": "G11", "🎉": "D9",
		"March": "D9 D8 G1 P6", "april": "D9 G11", "25 mar": "P6", "2 march ben": "G1",
		"replaced": "D8", "resolved tomas": "P6", "overdue": "G11", "sources": "", ".*": "D9 D8 G11 G1 P6",
	} {
		b.retype(query)
		if got := b.eval(visibleIDs); got != ids {
			b.t.Errorf("%s finds %q, not %q", query, got, ids)
		}
	}
	// A match that is only in a card's sources opens them, for as long as it lasts.
	b.retype("regatta")
	b.expectVisible("G1")
	b.expectInView("#G1 blockquote")
	b.expectText("#tasks", "OPEN TASKS No owner G1 Go live for Skerry Lines #ops")
	b.retype("skerry")
	b.expect(`document.querySelectorAll("details[open]").length`, "0")
	b.expectQuiet()
}

func filtersCombine(b *browser) {
	b.show(team(), "")
	b.filterBy("SERVER zoe")
	b.expectVisible("D12")
	b.filterBy("nowhere")
	b.expectText("#count", "Nothing matches: “nowhere”.")
	b.expectText("main", "")
	b.filterBy("ben")
	b.choose("#channel", "#d")
	b.expectVisible("D8 G9")
	b.click("#standing")
	b.expectVisible("D8")
	b.click("#clear")
	b.expectVisible("D12 D8 D7 D2 G9")
	b.expect("location.hash", "")
	b.expectQuiet()
}

func aLinkShowsItsEntryWhole(b *browser) {
	for _, width := range []int{320, 760} {
		b.emulate(width, 568, "light")
		b.show(longLog(), "#D7")
		b.expectInView("#D7 .card")

		b.filterBy("postgres")
		b.move(`location.hash = "D2"`)
		b.expectInView("#D2 .card")
		b.expect(`document.querySelector(":target").id`, "D2")

		b.move("history.back()")
		b.expectVisible("D12")
		b.click(`#D12 .chain a[href="#D7"]`)
		b.expectInView("#D7 .card")
		b.expectQuiet()
	}
	b.show(longLog(), "#d7")
	b.expectInView("#D7 .card")
}

func aLinkToNothingSaysSo(b *browser) {
	const notice = " is not in this log. It may be newer than the page, deleted, or in a channel that was not exported."
	b.show(longLog(), "#D99")
	b.expectText("#missing", "D99"+notice)
	b.move(`location.hash = "D2"`)
	b.expectText("#missing", "")
	b.move(`location.hash = "G1"`)
	b.expectText("#missing", "G1"+notice)
	b.expectInView("#missing")
	b.move(`location.hash = "channel=gone&q=%3Cb%3Epostgres%"`)
	b.expectText("#missing", "The channel that this link names is not in this log.")
	b.expectText("#count", "Nothing matches: “<b>postgres%”.")
	b.expectQuiet()
}

func theFilterIsInViewAndInTheAddress(b *browser) {
	b.show(longLog(), "")
	b.eval(`scrollTo(0, 2500); document.querySelector("#words").focus({preventScroll: true})`)
	b.expectInView("#words")
	b.retype("filler")
	b.expectInView("#count")
	b.expectInView("#D100 .card")

	b.retype("Zoë & jobs")
	b.choose("#channel", "#o")
	b.click("#standing")
	b.click("#sources")
	b.expect("location.hash", "#q=Zo%C3%AB+%26+jobs&channel=slack%3AC-ops&standing=1&sources=1")
	b.reload()
	b.expectVisible("D12")
	b.expectInView("#D12 details ul")
	b.expect(`document.querySelector("#words").value`, "Zoë & jobs")
}

func printNamesTheFilterAndKeepsHeadings(b *browser) {
	b.show(longLog(), "#q=filler&channel=slack:C-ops&standing=1")
	b.call("Emulation.setEmulatedMedia", params{"media": "print", "features": []params{{"name": "prefers-color-scheme", "value": "dark"}}})
	b.expectText("#results", "Showing 24 of 29: “filler”, in #ops, standing only.")
	b.expect(`document.querySelector("#filters").checkVisibility()`, "false")
	b.expect(`getComputedStyle(document.documentElement).backgroundColor`, "rgb(255, 255, 255)")
	// Columns break by the same rules as pages, and a script can see where.
	b.expect(`{
		const main = document.querySelector("main"), parted = new Set();
		const {left, width} = main.getBoundingClientRect();
		const column = element => Math.floor((element.getClientRects()[0].left - left + 1) / width);
		for (let height = 300; height < 600; height += 20) {
			Object.assign(main.style, {height: height + "px", columns: "1", columnFill: "auto", columnGap: "0"});
			for (const heading of main.querySelectorAll("section:not([hidden]) :is(h2, .owner h3)")) {
				const first = heading.parentElement.querySelector(":is(article, li):not([hidden])");
				if (column(heading) !== column(first)) parted.add(heading.textContent);
			}
			for (const card of main.querySelectorAll(".card")) if (card.getClientRects().length > 1) parted.add(card.parentElement.id);
		}
		[...parted].join();
	}`, "")
}

func cardsSayHowTheyEnded(b *browser) {
	b.show(ferry(), "")
	b.expectText("#P6 .event", "Resolved by Tomás, 26 Mar 2026: Fixed: they use the port's zone ✅")
	b.expectText("#D9 h3", "We're moving to Postgres 🎉")
	b.expect(`document.querySelector("#P6 h3").innerHTML`, "Tickets show <s>local</s> <code>UTC</code> times")
	b.expect(`document.querySelectorAll("article:not(:has(details li a.source))").length`, "0")

	b.show(team(), "")
	b.expectText("#D12 .chain ol", "D7 Queue jobs in Kafka 10 Mar 2026 Why it replays D2 Queue jobs in Redis 2 Mar 2026 Why No reason was given.")
	b.expectText("#D7 .detail:has(.id)", "Replaces D2")
}

func theKeyboardIsEnough(b *browser) {
	b.show(longLog(), "")
	b.press("Tab")
	b.retype("postgres")
	for range 8 { // past the other three filters, "Show all", the card's id and its date, to D7 and D2 in its chain
		b.press("Tab")
	}
	b.press("Enter")
	b.expect("document.activeElement.id", "D2")
	for range 4 { // its id, its successor, its date, and "Sources"
		b.press("Tab")
	}
	b.press("Enter")
	b.expectText("#D2 details ul", "Said by Ana, 2 Mar 2026 Replaced by Ben, 10 Mar 2026")

	for range 16 { // Going back up must not put the focus under the bar.
		b.press("Shift+Tab")
		b.expectInView(":focus")
	}
}

func thePageIsWholeWithoutScript(b *browser) {
	b.call("Emulation.setScriptExecutionDisabled", params{"value": true})
	defer b.call("Emulation.setScriptExecutionDisabled", params{"value": false})
	b.show(ferry(), "")
	b.expectVisible("D9 D8 G11 G1 P6")
	b.expect(`[...document.querySelectorAll("input, select, button")].some(control => control.checkVisibility())`, "false")
	b.expectText("nav", "Open tasks 2 1 overdue Goals 2 Problems 1")
	b.click(`nav a[href="#tasks"]`)
	b.expectText(":target", "OPEN TASKS Søren G11 Send the e-mail about C++ and 東京の港 #ops Overdue, 9 Apr 2026 No owner G1 Go live for Skerry Lines #ops")
	b.click("#G1 summary")
	b.expectText("#G1 details ul", "Said by Ben, 2 Mar 2026 live before the regatta")
}

func chatTextFitsADarkPhone(b *browser) {
	var entries []memory.Entry
	for i, text := range markup {
		three := saying(text, "https://chat.test/ops")
		three[0].ID, three[1].ID, three[2].ID = fmt.Sprint("D", i), fmt.Sprint("D", 100+i), fmt.Sprint("G", i)
		three[2].Status, three[2].Ended, three[2].Due = memory.Standing, nil, "2026-03-30"
		entries = append(entries, three...)
	}
	b.emulate(320, 640, "dark")
	b.show(entries, "#sources=1")
	b.expectText("#D0 h3", markup[0])
	b.expect("document.documentElement.scrollWidth", "320")
	b.expect(`[...document.querySelectorAll(".card, .owner")].some(card => card.scrollWidth > card.clientWidth)`, "false")
	b.expect(`getComputedStyle(document.documentElement).backgroundColor`, "rgb(19, 22, 25)")
	b.expectQuiet()
}

func anEmptyLogHasNoFilters(b *browser) {
	b.show(nil, "")
	b.expectText("body", "Decision log No decisions yet. Written by Lorebot from the team’s chat.")
	b.expectQuiet()
}

func thePolicyStopsMarkup(b *browser) {
	b.show(team(), "")
	b.expect(`new Promise(resolve => {
		const stopped = new Set();
		document.addEventListener("securitypolicyviolation", event => {
			if (stopped.add(event.effectiveDirective).size === 2) resolve([...stopped].sort().join(" "));
		});
		setTimeout(resolve, 30000, "not stopped");
		document.body.insertAdjacentHTML("beforeend", '<img src="pixel.png" onerror="document.title = 1">');
	})`, "img-src script-src-attr")
	b.expect("document.title", "Decision log")
}
