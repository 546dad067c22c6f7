package quoting

import "testing"

func TestTheLiteralsOfAPatternNeverHideAMatch(t *testing.T) {
	all := []phrases{hedge, supposition, suggestion, dangling, asking, joke, notProse, picking, resolved}
	for _, r := range rules {
		all = append(all, r.says, r.unless)
	}
	for _, messages := range stated {
		for _, message := range messages {
			text := normalize(message)
			for _, p := range all {
				for _, one := range p {
					if one.compiled().MatchString(text) && !one.needs().in(text) {
						t.Errorf("%q matches %s, but would be skipped", text, one.compiled())
					}
				}
			}
		}
	}
}
