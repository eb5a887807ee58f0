package results

import (
	"math"
	"slices"
)

// maxExact bounds the product of all the values and the smaller sample's, up to
// which every split is counted. That covers 38 runs against 38, or 6 against 490.
const maxExact = 3000

// mannWhitney is the two-sided p-value of the Mann-Whitney U test: the share of all
// ways to split the pooled values whose sum of ranks is at least as far from its
// mean as the observed one. Tied values share the mean of their ranks.
func mannWhitney(a, b []float64) float64 {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(a) == 0 {
		return 1
	}
	// Ranks are doubled, which keeps those of tied values whole.
	pool := slices.Sorted(slices.Values(slices.Concat(a, b)))
	rankOf := map[float64]int{}
	for i, v := range pool {
		first, _ := slices.BinarySearch(pool, v)
		rankOf[v] = (first + 1) + (i + 1)
	}
	ranks := make([]int, len(pool))
	for i, v := range pool {
		ranks[i] = rankOf[v]
	}
	offset := -len(a) * (len(pool) + 1)
	for _, v := range a {
		offset += rankOf[v]
	}
	distance := max(offset, -offset)
	if distance == 0 {
		return 1
	} else if len(a)*len(pool) <= maxExact {
		return exactTails(ranks, len(a), distance)
	}
	return normalTails(ranks, len(a), distance)
}

// exactTails is the share of the choices of n ranks whose sum is at least distance from the mean.
func exactTails(ranks []int, n, distance int) float64 {
	// ways[k][sum] counts the choices of k of the ranks so far that add up to sum.
	ways := make([][]float64, n+1)
	for k := range ways {
		ways[k] = make([]float64, 2*len(ranks)*k+1)
	}
	ways[0][0] = 1
	for _, r := range ranks {
		for k := n; k > 0; k-- {
			for sum, count := range ways[k-1] {
				ways[k][sum+r] += count
			}
		}
	}
	var far, all float64
	for sum, count := range ways[n] {
		all += count
		if offset := sum - n*(len(ranks)+1); max(offset, -offset) >= distance {
			far += count
		}
	}
	return far / all
}

// normalTails approximates exactTails, with a correction for continuity. The
// variance is taken from the ranks themselves, and so allows for ties.
func normalTails(ranks []int, n, distance int) float64 {
	size, squares := float64(len(ranks)), 0.0
	for _, r := range ranks {
		squares += math.Pow(float64(r)-(size+1), 2)
	}
	variance := squares * float64(n) * (size - float64(n)) / (size * (size - 1))
	return math.Erfc(float64(distance-1) / math.Sqrt(2*variance))
}
