package command

import "strings"

// Synopsis lists the commands for a model, so that it can tell people what to type. It
// is part of every answer's prompt, and so says only what a command's name does not.
func Synopsis(names Names) string {
	var lines []string
	for _, c := range newCommandTable() {
		line := names.spell(c.name) + " " + c.arguments
		if line = strings.TrimSpace(line); c.hint != "" {
			line += ": " + c.hint
		}
		lines = append(lines, line)
	}
	return strings.Join(append(lines, "In a Slack thread, type them after a mention of Lorebot."), "\n")
}
