package whatif

import (
	"math"
	"slices"
	"strconv"
	"time"

	"safeledger/internal/yamlfile"
)

// This file turns what an Observer counted into the figures of an assumptions file.

// leastOfAnHour is how much of an hour of the day must have been seen for it to get a rate of its own.
const leastOfAnHour = 5 * time.Minute

// significant rounds n to so many digits, which is all that a count of sales can support.
func significant(n float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'e', digits-1, 64), 64) // It was just formatted.
	return rounded
}

func shareOf(n float64) yamlfile.Share { return yamlfile.Share(significant(n, 3)) }

func (t *traffic) meanRate() float64 {
	return significant(float64(t.sales)/max(t.last.Sub(t.first), time.Second).Seconds(), 3)
}

// ratesByHour also counts the hours of the day that were not seen. They get the mean rate.
func (t *traffic) ratesByHour() (rates []float64, unseen int) {
	var seen [hoursPerDay]time.Duration
	for hour := t.first.Truncate(time.Hour); hour.Before(t.last); hour = hour.Add(time.Hour) {
		seen[hour.UTC().Hour()] += min(t.last.Sub(hour), time.Hour) - max(t.first.Sub(hour), 0)
	}
	for hour, length := range seen {
		if length < leastOfAnHour {
			rates, unseen = append(rates, t.meanRate()), unseen+1
		} else {
			rates = append(rates, significant(float64(t.byHour[hour])/length.Seconds(), 3))
		}
	}
	return rates, unseen
}

// accountCounts is how many accounts shopped, and how many there are. Many accounts that were seen just
// once, against those seen twice, mean many that were not seen at all: this is Chao's estimate.
func (t *traffic) accountCounts() (seen, estimated int) {
	var once, twice float64
	for _, a := range t.accounts {
		switch a.sales {
		case 0:
			continue
		case 1:
			once++
		case 2:
			twice++
		}
		seen++
	}
	return seen, int(min(float64(seen)+math.Round(once*(once-1)/(2*(twice+1))), maxAccounts))
}

// repeatShare is the share of sales by recent customers, less what so many accounts give by chance.
func (t *traffic) repeatShare(accounts int) yamlfile.Share {
	seen, byChance := float64(t.repeats)/float64(t.sales), t.chances/float64(accounts)/float64(t.sales)
	const nearlyAll = 0.95 // If chance makes nearly every sale a repeat, nothing more can be told.
	if byChance > nearlyAll {
		return 0
	}
	return yamlfile.Share(math.Round(1000*min(max((seen-byChance)/(1-byChance), 0), nearlyAll)) / 1000)
}

// laterKnownShare leaves out the first quarter to half of the sales, because a new ledger knows no account.
func (t *traffic) laterKnownShare() float64 {
	mark := max(len(t.knownBy)-2, 0)
	return float64(t.known-t.knownBy[mark]) / float64(t.sales-1<<mark)
}

// basketBands gives shares in millionths that add up to exactly 100%.
func (t *traffic) basketBands() (bands Bands) {
	const parts = 1_000_000
	sales, shared := 0, 0
	for _, band := range t.baskets {
		sales += band.sales
		if upToHere := int(math.Round(parts * float64(sales) / float64(t.sales))); upToHere > shared {
			bands = append(bands, Band{yamlfile.Share(float64(upToHere-shared) / parts), Range{Amount{Minor: band.least}, Amount{Minor: band.most}}})
			shared = upToHere
		}
	}
	return bands
}

// basketEdge is the round amount that at least a share of the sales do not exceed.
func (t *traffic) basketEdge(share float64) int64 {
	left := share * float64(t.sales)
	return basketEdges[slices.IndexFunc(t.baskets, func(band basketBand) bool {
		left -= float64(band.sales)
		return left <= 0
	})]
}

func (bands Bands) mean() (mean float64) {
	for _, band := range bands {
		mean += float64(band.Share) * float64(band.Min.Minor+band.Max.Minor) / 2
	}
	return mean
}
