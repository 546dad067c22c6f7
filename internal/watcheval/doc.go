// Package watcheval holds the measurements of the decision watch, as tests that
// run only when asked: how well it judges with a real model, and how often it
// calls one. docs/digests-and-watch.md gives the commands.
//
// The team in testdata is fiction. A model wrote its cases and labelled them.
package watcheval
