package demo

import (
	"fmt"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// How the logs of failed jobs end.
var (
	outOfMemoryLog = []string{
		"Traceback (most recent call last):",
		`  File "worker/model_runner.py", line 2214, in execute_model`,
		"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 3.50 GiB. " +
			"GPU 3 has a total capacity of 178.35 GiB of which 1.12 GiB is free.",
		"##[error]Process completed with exit code 1.",
	}
	cancelledLog = []string{"##[error]The operation was canceled."}
	timeoutLog   = []string{
		"Waiting for decode workers: 7 of 8 nodes ready",
		"Waiting for decode workers: 7 of 8 nodes ready",
		"##[error]The job has exceeded the maximum execution time of 1h35m0s",
	}
	nodeFailureLog = []string{
		"srun: error: Node failure during the job step",
		"srun: Job step aborted: Waiting up to 32 seconds for job step to finish.",
		"##[error]Process completed with exit code 143.",
	}
)

func startupLog(row standin.Row) []string {
	return []string{
		"This log is generated for the demo.",
		"Using image " + row.Image,
		fmt.Sprintf("Loading %s in %s on %d GPUs", row.ModelPath, row.Precision, row.GPUs()),
		fmt.Sprintf("Capturing graphs for batch sizes up to %d", row.Conc),
	}
}

func serverLog(row standin.Row) []string {
	lines := append(startupLog(row), "The server is ready on port 8888")
	random := seeded(0, row.JobName())
	for range 24 {
		lines = append(lines, fmt.Sprintf("Decode batch: %d running requests, %.1f tokens/s generated, 0 queued",
			row.Conc, float64(row.Conc)*row.Interactivity*jitter(random, 0.04)))
	}
	return append(lines, "Shutting down")
}
