package view

import "github.com/lorebot/lorebot/memory"

// HowToAsk ends a person's own page.
const HowToAsk = "**How to ask**\n\n" +
	"- Mention me in a channel, or write in the Messages tab: “why did we choose that?”, “what did I miss?”\n" +
	"- `/summary` shows where a channel stands, and `/summary all` what has changed everywhere.\n" +
	"- `/memory brief daily` sends you that each morning, and `/memory help` lists the rest."

// RecentDecisions shows some decisions from any channels, with their reasons.
func RecentDecisions(decisions []memory.Entry) string {
	if len(decisions) == 0 {
		return "I have noted no recent decisions in the channels that we share."
	}
	var items []string
	for _, decision := range decisions {
		items = append(items, listItem(headline(decision)+" — "+citeAs(decision.Source, true), reason(decision)))
	}
	var d document
	d.section("Recent decisions", items)
	return d.String()
}
