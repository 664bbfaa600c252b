package cli

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// heldSignals receives the signals that would otherwise end the process, so that they take effect only at release.
type heldSignals chan os.Signal

func holdSignals() heldSignals {
	held := make(heldSignals, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		// A signal that the parent process ignores, as nohup does, stays ignored.
		if !signal.Ignored(s) {
			signal.Notify(held, s)
		}
	}
	return held
}

func (h heldSignals) arrived() bool { return len(h) > 0 }

// release stops holding signals. If one has arrived, the process then dies of that signal, so that a calling shell
// stops too.
func (h heldSignals) release() {
	signal.Stop(h)
	if !h.arrived() {
		return
	}
	self, err := os.FindProcess(os.Getpid())
	if err == nil {
		err = self.Signal(<-h)
	}
	if err == nil {
		time.Sleep(time.Second) // The signal may be delivered to another thread.
	}
	os.Exit(exitError) // Windows cannot send the signal again.
}
