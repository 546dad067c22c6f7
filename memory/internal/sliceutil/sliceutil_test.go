package sliceutil_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lorebot/lorebot/memory/internal/sliceutil"
)

func TestUnionKeepsTheOrderAndDoesNotWriteToItsInput(t *testing.T) {
	backing := []int{3, 1, 9}
	if got := sliceutil.Union(backing[:2], []int{1, 2, 2}); !slices.Equal(got, []int{3, 1, 2}) || backing[2] != 9 {
		t.Errorf("got %v, and the input is now %v", got, backing)
	}
}

func TestRunsJoinOnlyNeighbours(t *testing.T) {
	for want, items := range map[string][]int{"[]": nil, "[[1]]": {1}, "[[1 3] [2] [5]]": {1, 3, 2, 5}} {
		if got := fmt.Sprint(sliceutil.Runs(items, func(n int) int { return n % 2 })); got != want {
			t.Errorf("the runs of %v are %s, want %s", items, got, want)
		}
	}
}

func TestWorkInHalvesKeepsTheOrderAndEitherFailure(t *testing.T) {
	long := rand.Perm(101)
	for _, list := range [][]int{nil, {1}, long} {
		if got := sliceutil.MapInHalves(list, func(n int) int { return n }); !slices.Equal(got, list) {
			t.Errorf("%v became %v", list, got)
		}
	}
	for _, failing := range []int{long[0], long[100]} {
		_, err := sliceutil.InHalves(long, func(half []int) ([]int, error) {
			if slices.Contains(half, failing) {
				return nil, io.EOF
			}
			return half, nil
		})
		if !errors.Is(err, io.EOF) {
			t.Errorf("a failure at %d gave %v", failing, err)
		}
	}
}
