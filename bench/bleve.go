package main

import (
	"context"
	"errors"
	"strconv"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/analyzer/keyword"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/index/scorch"
	"github.com/blevesearch/bleve/v2/mapping"
	"github.com/blevesearch/bleve/v2/search/query"
	index "github.com/blevesearch/bleve_index_api"
)

const (
	bleveFolder = "bleve"
	bleveBatch  = 20_000
)

type bleveDocument struct{ Text, Channel string }

func bleveMapping() mapping.IndexMapping {
	document := bleve.NewDocumentStaticMapping()
	document.AddFieldMappingsAt("Text", &mapping.FieldMapping{Type: "text", Analyzer: en.AnalyzerName, Index: true})
	document.AddFieldMappingsAt("Channel", &mapping.FieldMapping{Type: "text", Analyzer: keyword.Name, Index: true, SkipFreqNorm: true})
	document.AddSubDocumentMapping("_all", bleve.NewDocumentDisabledMapping())
	m := bleve.NewIndexMapping()
	m.DefaultMapping, m.ScoringModel = document, index.BM25Scoring
	return m
}

func (w workspace) bleveDocuments() []bleveDocument {
	documents := make([]bleveDocument, 0, w.messages)
	for channel := range channelCount {
		id := slackChannel(channel)
		for m := range w.history(channel) {
			documents = append(documents, bleveDocument{m.text, id})
		}
	}
	return documents
}

// indexWithBleve returns once the documents are on disk. Merges that are still to
// come are abandoned, and so cost nothing.
func indexWithBleve(ctx context.Context, path string, documents []bleveDocument) (err error) {
	peer, err := bleve.NewUsing(path, bleveMapping(), scorch.Name, scorch.Name, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, peer.Close()) }()
	batch := peer.NewBatch()
	for i, document := range documents {
		if err := batch.Index(strconv.Itoa(i), document); err != nil {
			return err
		}
		if batch.Size() == bleveBatch || i == len(documents)-1 {
			if err := errors.Join(peer.Batch(batch), ctx.Err()); err != nil {
				return err
			}
			batch.Reset()
		}
	}
	return nil
}

// openBleve opens the workspace's index, merged into one segment.
func (s *site) openBleve(ctx context.Context) (bleve.Index, error) {
	path, err := s.ensure(bleveFolder, func(path string) error { return indexWithBleve(ctx, path, s.bleveDocuments()) })
	if err != nil {
		return nil, err
	}
	peer, err := bleve.Open(path)
	if err != nil {
		return nil, err
	}
	inner, err := peer.Advanced()
	if err == nil {
		err = inner.(*scorch.Scorch).ForceMerge(ctx, nil)
	}
	if err != nil {
		return nil, errors.Join(err, peer.Close())
	}
	return peer, nil
}

// searchBleve returns the number of hits.
func searchBleve(peer bleve.Index, s search) (int, error) {
	words := bleve.NewMatchQuery(s.words)
	words.SetField("Text")
	var q query.Query = words
	if len(s.channels) == 1 {
		channel := bleve.NewTermQuery(s.channels[0].ID)
		channel.SetField("Channel")
		q = bleve.NewConjunctionQuery(words, channel)
	}
	found, err := peer.Search(bleve.NewSearchRequestOptions(q, searchLimit, 0, false))
	if err != nil {
		return 0, err
	}
	return len(found.Hits), nil
}
