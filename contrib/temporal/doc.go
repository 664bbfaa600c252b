// Package temporal runs the attempts of a DAG on Temporal workers. Each attempt is one standalone activity, which
// Temporal never retries. The engine still does the scheduling, retries, commits and recovery.
//
// Where the engine runs:
//
//	launcher, err := temporal.NewLauncher(ctx, c, "words", 0)
//	if err != nil {
//		return err
//	}
//	defer launcher.Close()
//	err = g.Run(ctx, engine.WithLauncher(launcher), engine.WithTempDir(shared))
//
// On each host that runs tasks:
//
//	err = temporal.NewWorker(c, "words", g).Run(worker.InterruptCh())
//
// All hosts must see the run's folder at the same path, because records pass through files in it.
//
// # Messages
//
// [Launcher.Launch] starts an activity on the workers' task queue, and waits for its result. The request includes
// the input that is ready at that time. When the attempt needs more input, or permission to commit, it starts an
// activity in the other direction, on a task queue that belongs to the Launcher. A message that is too large
// for Temporal goes in a file in the shared folder.
//
// # Stopping an attempt
//
// The engine cancels an attempt through Temporal, and two files in the shared folder cover the cases in which that
// is not possible. The lease names the engine in charge, so the attempts of a crashed engine stop when a new one
// takes over. Each running attempt also holds a claim, which the engine removes to stop the attempt.
//
// See docs/temporal.md.
package temporal
