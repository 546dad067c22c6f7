package attachment

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/document"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// capped describes so many images, and then meets the daily cap.
type capped struct{ left int }

func (*capped) CanDescribeImage() error { return nil }

func (c *capped) DescribeImage(context.Context, chat.ChannelID, chat.Image) (string, error) {
	if c.left--; c.left < 0 {
		return "", memory.ErrDailyCap
	}
	return "A scan.", nil
}

func TestScannedPagesTakeTheirPlaceUntilTheModelFails(t *testing.T) {
	scans := []document.Scan{{Place: "page 9"}, {Place: "page 11"}}
	typed := storage.Passage{Place: "page 10", Text: "Typed."}
	got, err := Reader{Describer: &capped{1}}.addScans(t.Context(), chat.ChannelID{}, storage.FileOutcome{Passages: []storage.Passage{typed}, Reason: "it is long"}, scans)
	want := []storage.Passage{{Place: "page 9", Text: "A scan.", Described: true}, typed}
	if err != nil || !slices.Equal(got.Passages, want) || got.Reason != "it is long; its scanned pages from page 11 on were not read, since the daily token cap was reached" {
		t.Errorf("got %+v, %v", got, err)
	}

	_, err = Reader{Describer: &capped{}}.addScans(t.Context(), chat.ChannelID{}, storage.FileOutcome{}, scans)
	if _, final := Explain(err); err == nil || final {
		t.Errorf("a file of which nothing was read should be tried again, but got %v", err)
	}
}

type forbidden struct{}

func (forbidden) Error() string        { return "HTTP 403" }
func (forbidden) Is(target error) bool { return target == chat.ErrNoAccess }

func TestOnlyASourcesOwnRefusalIsRepeatedInChat(t *testing.T) {
	for want, err := range map[string]error{
		"the app lacks a scope":   fmt.Errorf("GET /internal: %w", chat.FileRefusal("the app lacks a scope")),
		"I may not fetch it":      fmt.Errorf("GET /internal: %w", forbidden{}),
		"it could not be fetched": fmt.Errorf("GET /internal: %w", context.DeadlineExceeded),
	} {
		if got, _ := Explain(err); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
