package demo

import (
	"fmt"
	"math"
	"strconv"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

const gsm8kDocuments = 1319

// evaluate scores the configuration of one of the recipe's rows on gsm8k.
func (r recipe) evaluate(seed int64, row standin.Row) standin.Eval {
	score := r.model.gsm8k * jitter(seeded(seed, r.configKey()), 0.002)
	if r.precision == fp4 {
		score -= 0.003
	}
	eval := standin.Eval{Config: row.Config, Task: "gsm8k", Conc: row.Conc, N: gsm8kDocuments, Score: attainable(score, gsm8kDocuments)}
	if !row.Agentic {
		eval.ISL = row.ISL
		eval.OSL = row.OSL
	}
	return eval
}

// attainable rounds a score to a whole number of documents.
func attainable(score float64, documents int) float64 {
	return math.Round(score*float64(documents)) / float64(documents)
}

var problems = []string{
	"A warehouse has %d shelves with %d boxes on each. A van takes %d boxes away. How many boxes are left?",
	"A bakery fills %d trays with %d rolls each, and sells %d rolls before noon. How many rolls remain?",
	"A hall has %d rows of %d seats. If %d seats are taken, how many are free?",
	"An orchard has %d trees that each give %d apples. %d apples are bruised. How many are good?",
}

// samples makes up the eval's documents, with as many right as its score says.
// The questions are the same in every run.
func samples(seed int64, eval standin.Eval) []standin.Sample {
	questions := seeded(0, eval.Task)
	right := int(math.Round(eval.Score * float64(eval.N)))
	documents := make([]standin.Sample, eval.N)
	for i, rank := range seeded(seed, eval.Task).Perm(eval.N) {
		groups := 6 + questions.IntN(30)
		each := 8 + questions.IntN(40)
		gone := 5 + questions.IntN(40)
		product := groups * each
		if rank >= right {
			product += each // a slip in the multiplication
		}
		documents[i] = standin.Sample{
			Question: fmt.Sprintf(problems[i%len(problems)], groups, each, gone),
			Target:   strconv.Itoa(groups*each - gone),
			Response: fmt.Sprintf("There are %d × %d = %d at first. Taking away %d leaves %d.\n#### %[5]d",
				groups, each, product, gone, product-gone),
			Answer: strconv.Itoa(product - gone),
		}
	}
	return documents
}
