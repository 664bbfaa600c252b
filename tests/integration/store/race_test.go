package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

const (
	racers, eventsEach = 4, 2500
	sharedRows         = 5
	// victim is one more process, which stops in the middle of a transaction to be killed.
	victim = racers
)

// TestRacer is one of the processes. It prints each step that it was told had happened.
func TestRacer(t *testing.T) {
	number, err := strconv.Atoi(os.Getenv("RACER"))
	if err != nil {
		t.Skip("it runs only for TestProcessesRaceAndOneIsKilled")
	}
	db := connect(t, backendNamed(os.Getenv("BACKEND")), os.Getenv("SOURCE"))
	steps := 0
	db.after = func(_ context.Context, hook string) error {
		if number == victim && steps == 20 && hook != "arrive" {
			fmt.Println("stuck")
			time.Sleep(time.Hour)
		}
		return nil
	}
	random := rand.New(rand.NewPCG(uint64(number), 0))
	for range eventsEach {
		_, err := db.store.Fire(t.Context(), 1+random.Int64N(sharedRows), []ticket.Event{ticket.EventToLeft(), ticket.EventToRight()}[random.IntN(2)])
		if !errors.Is(err, ticket.ErrRejected) {
			require.NoError(t, err)
			steps++
			fmt.Println("stepped")
		}
	}
}

func TestProcessesRaceAndOneIsKilled(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(sharedRows, "Left")
		told := make(chan int)
		for number := range racers + 1 {
			racer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestRacer$")
			racer.Env = append(os.Environ(), fmt.Sprint("RACER=", number), "BACKEND="+db.name, "SOURCE="+db.source)
			output, err := racer.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, racer.Start())
			go func() {
				steps, said := 0, ""
				for lines := bufio.NewScanner(output); lines.Scan(); {
					if lines.Text() == "stepped" {
						steps++
					} else if said += lines.Text() + "\n"; lines.Text() == "stuck" {
						assert.NoError(t, racer.Process.Kill())
					}
				}
				assert.Equal(t, number == victim, racer.Wait() != nil && said == "stuck\n", said)
				assert.Equal(t, number != victim, racer.ProcessState.Success(), said)
				told <- steps
			}()
		}
		steps := 0
		for range racers + 1 {
			steps += <-told
		}
		assert.Greater(t, steps, racers*eventsEach/3)
		assert.Len(t, db.log(), steps, "each step that was acknowledged is there, and no other")
		for id := 1; id <= sharedRows; id++ {
			log := db.column("SELECT concat(step, ' ', hook) FROM log WHERE ticket = $1 ORDER BY step", id)
			for i, line := range log {
				require.Equal(t, fmt.Sprint(i+1, " from ", []string{"Le", "it"}[i%2]), line)
			}
			assert.Equal(t, fmt.Sprint(len(log), " ", []string{"Left", right}[len(log)%2]),
				strings.Join(db.column("SELECT concat(steps, ' ', state) FROM tickets WHERE id = $1", id), ""))
		}
	})
}
