package command

import (
	"context"
	"errors"

	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/memory"
)

// searchResults is how many matches of each sort a search shows.
const searchResults = 6

func search(ctx context.Context, r *request) (result, error) {
	if r.arguments == "" {
		return result{}, errUsage
	}
	scope, err := r.scope(ctx)
	if err != nil {
		return result{}, err
	}
	found, err := r.cfg.Memory.Search(ctx, scope, r.arguments, searchResults)
	return result{markdown: view.Results(found), unshareable: len(found.Entries)+len(found.Messages) == 0}, err
}

func why(ctx context.Context, r *request) (result, error) {
	id, rest := cutWord(r.arguments)
	if id == "" || rest != "" {
		return result{}, errUsage
	}
	scope, err := r.scope(ctx)
	if err != nil {
		return result{}, err
	}
	explanation, err := r.cfg.Memory.Why(scope, id)
	if errors.Is(err, memory.ErrNoEntry) && r.public {
		err = refusal("I have no entry with that id that everyone here may see.")
	}
	if err != nil {
		return result{}, err
	}
	return result{markdown: view.Explanation(explanation)}, nil
}

func stats(_ context.Context, r *request) (result, error) {
	stats, err := r.cfg.Memory.Stats(r.Conversation.Channel)
	return result{markdown: view.Stats(stats)}, err
}
