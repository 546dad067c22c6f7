package command

import (
	"context"
	"time"
)

func pause(_ context.Context, r *request) (result, error) {
	if r.channel.Paused && !r.isRerun() {
		return result{}, refusal("Recording is paused already. `/memory resume` starts it again.")
	}
	text := r.who() + " paused my recording. I will store nothing that is said in this channel or its threads until someone types `/memory resume`."
	return result{markdown: text, announce: true, channelWide: true}, r.cfg.Store.SetPaused(r.channel.ID, true, time.Now())
}

func resume(_ context.Context, r *request) (result, error) {
	if !r.channel.Paused && !r.isRerun() {
		return result{}, refusal("Recording is not paused.")
	}
	text := r.who() + " resumed my recording. What was said during the pause stays unrecorded."
	return result{markdown: text, announce: true, channelWide: true}, r.cfg.Store.SetPaused(r.channel.ID, false, time.Now())
}
