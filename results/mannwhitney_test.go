package results

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// bruteForce tries every split of the pooled values, and counts U pair by pair.
func bruteForce(a, b []float64) float64 {
	pool := slices.Concat(a, b)
	// lead is U less its mean, doubled, where the set bits of split choose the first sample.
	lead := func(split uint) (lead int) {
		for i, x := range pool {
			for j, y := range pool {
				if split>>i&1 == 1 && split>>j&1 == 0 && x != y {
					lead += int(math.Copysign(1, x-y))
				}
			}
		}
		return max(lead, -lead)
	}
	observed, far, all := lead(1<<len(a)-1), 0.0, 0.0
	for split := range uint(1) << len(pool) {
		if bits.OnesCount(split) == len(a) {
			if all++; lead(split) >= observed {
				far++
			}
		}
	}
	return far / all
}

func draw(random *rand.Rand, n, values, shift int) []float64 {
	sample := make([]float64, n)
	for i := range sample {
		sample[i] = float64(shift + random.IntN(values))
	}
	return sample
}

func TestMannWhitneyIsExactAndSymmetric(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		values := []int{1, 2, 4, 1000}[random.IntN(4)]
		a, b := draw(random, 1+random.IntN(6), values, 0), draw(random, 1+random.IntN(7), values, random.IntN(3))
		if p, back, want := mannWhitney(a, b), mannWhitney(b, a), bruteForce(a, b); p != back || math.Abs(p-want) > 1e-12 {
			t.Fatalf("%v against %v gave %v, and %v the other way round, want %v", a, b, p, back, want)
		}
	}
}

func TestMannWhitneyOfLargeSamplesIsCloseToExact(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for shift := range 4 {
		a, b := draw(random, 38, 12, 0), draw(random, 41, 12, shift)
		ranks, offset := make([]int, len(a)+len(b)), -len(a)*(len(a)+len(b)+1)
		for i, x := range slices.Concat(a, b) {
			for _, y := range slices.Concat(a, b) {
				if y < x {
					ranks[i] += 2
				} else if y == x {
					ranks[i]++
				}
			}
			if ranks[i]++; i < len(a) {
				offset += ranks[i]
			}
		}
		if p, want := mannWhitney(b, a), exactTails(ranks, len(a), max(offset, -offset)); p == want || math.Abs(p-want) > 0.005 {
			t.Errorf("with a shift of %d, the approximation gives %v and the exact test %v", shift, p, want)
		}
	}
}
