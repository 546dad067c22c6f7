package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/chat"
)

const (
	mostItems = 10 // on one page
	// noticeBytes is the room kept on each page of a list for a line about the last press.
	// It is always kept, so that the pages break in the same places with and without one.
	noticeBytes = 200
)

// itemPages cuts a result's items into pages, each of which fits one reply below the result's text.
func (r *request) itemPages(result result) (pages [][]chat.Item) {
	room := r.cfg.Adapter.PageSize() - len(result.markdown) - pageNumberBytes - noticeBytes
	start, used := 0, 0
	for i, item := range result.items {
		size := len(item.Markdown) + len("\n")
		if i > start && (i-start == mostItems || used+size > room) {
			pages, start, used = append(pages, result.items[start:i]), i, 0
		}
		used += size
	}
	return append(pages, result.items[start:])
}

// pageOfItems is [request.page] for a result that has items.
func (r *request) pageOfItems(result result, index int) chat.Reply {
	pages := r.itemPages(result)
	index = min(max(index, 0), len(pages)-1)
	reply := chat.Reply{Markdown: result.markdown, Items: pages[index], Buttons: r.turningButtons(index, len(pages))}
	if len(pages) > 1 {
		reply.Markdown += fmt.Sprintf(" · *Page %d of %d*", index+1, len(pages))
	}
	return reply
}

// pageWithItem returns the number of the page that has the item at an index, or else of the last.
func (r *request) pageWithItem(result result, index int) int {
	pages := r.itemPages(result)
	for i, page := range pages {
		if index -= len(page); index < 0 {
			return i
		}
	}
	return len(pages) - 1
}

// itemButtonsFit reports whether the platforms would take the action of each item's button.
func (r result) itemButtonsFit() bool {
	return !slices.ContainsFunc(r.items, func(item chat.Item) bool { return len(item.Button.Action) > maxActionBytes })
}

// whole returns a result as one text, without buttons.
func (r result) whole() string {
	if len(r.items) == 0 {
		return r.markdown
	}
	var text strings.Builder
	text.WriteString(r.markdown + "\n")
	for _, item := range r.items {
		text.WriteString("\n" + item.Markdown)
	}
	return text.String()
}
