package slack

// CommandNames returns what /summary and /memory are called in this workspace.
func (a *Adapter) CommandNames() (summary, memory string) {
	return a.options.SummaryCommand, a.options.MemoryCommand
}
