package main

import (
	"context"
	"fmt"
)

func (b *bench) measureImport(ctx context.Context) ([]result, error) {
	s := b.large
	export, err := s.export()
	if err != nil {
		return nil, err
	}
	ours, err := s.rebuild(importedFile, func(path string) error { return s.importInto(ctx, path, export) })
	if err != nil {
		return nil, err
	}
	documents := s.bleveDocuments()
	theirs, err := s.rebuild(bleveFolder, func(path string) error { return indexWithBleve(ctx, path, documents) })
	if err != nil {
		return nil, err
	}
	share := ratio(ours.cpu, theirs.cpu)
	return []result{{
		what: "Import, with indexing", target: "at most 1/3 of Bleve's CPU time", met: share <= 1.0/3,
		measured: fmt.Sprintf("%s of CPU (%s elapsed); Bleve %s (%s elapsed); ratio %.2f",
			brief(ours.cpu), brief(ours.elapsed), brief(theirs.cpu), brief(theirs.elapsed), share),
	}, {
		what: "Import, peak heap", target: "under 300 MB", met: ours.peakHeap < 300,
		measured: fmt.Sprintf("%.0f MB", ours.peakHeap),
	}}, nil
}
