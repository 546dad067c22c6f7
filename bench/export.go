package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
)

// slackMessage is a message as exports and events carry it.
type slackMessage struct {
	Type        string `json:"type"`
	User        string `json:"user"`
	TS          string `json:"ts"`
	Thread      string `json:"thread_ts,omitempty"`
	Text        string `json:"text"`
	Team        string `json:"team"`
	Channel     string `json:"channel,omitempty"`
	ChannelType string `json:"channel_type,omitempty"`

	Reactions []slackReaction `json:"reactions,omitempty"`
	Files     []slackFile     `json:"files,omitempty"`
}

func (m message) slack() slackMessage {
	return slackMessage{
		Type: "message", User: userID(m.person), TS: slackfake.Timestamp(m.time), Thread: m.thread, Text: m.text, Team: slackfake.Team,
		Reactions: m.reactions, Files: m.files,
	}
}

// writeExport writes the workspace as an unpacked Slack export.
func (w workspace) writeExport(dir string) error {
	type listed struct {
		ID      string   `json:"id"`
		Name    string   `json:"name"`
		Team    string   `json:"team_id,omitempty"`
		Members []string `json:"members,omitempty"`
	}
	var users, channels []listed
	for person := range peopleCount {
		users = append(users, listed{ID: userID(person), Name: userName(person), Team: slackfake.Team})
	}
	for channel := range channelCount {
		channels = append(channels, listed{ID: slackChannel(channel), Name: channelName(channel), Members: []string{userID(0)}})
		if err := w.writeDays(filepath.Join(dir, channelName(channel)), channel); err != nil {
			return err
		}
	}
	return errors.Join(writeJSON(filepath.Join(dir, "users.json"), users), writeJSON(filepath.Join(dir, "channels.json"), channels))
}

func (w workspace) writeDays(dir string, channel int) error {
	days := map[string][]slackMessage{}
	for m := range w.history(channel) {
		day := m.time.Format(time.DateOnly)
		days[day] = append(days[day], m.slack())
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for day, messages := range days {
		if err := writeJSON(filepath.Join(dir, day+".json"), messages); err != nil {
			return err
		}
	}
	return nil
}

func writeJSON[T any](path string, rows []T) error {
	text, err := json.MarshalIndent(rows, "", "    ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
