package sim

import "errors"

var errWork = errors.New("too much work")

// budget counts the work of a search, in units of about one step of a machine. It never
// looks at a clock, so a search stops at the same place on every computer.
type budget struct {
	spent, limit int
	// worlds counts the calls of the scenario. A hunt limits those too, since it cannot tell what one costs.
	worlds, maxWorlds int
	// read counts the bytes of states that have been read, and not yet paid for.
	read int
}

// bytesPerUnit is how much of a state can be read in the time of a step.
const bytesPerUnit = 128

// workPerWorld is the least work that a hunt is given for each call of the scenario.
const workPerWorld = 40

func newHuntBudget(work int) *budget {
	return &budget{limit: work, maxWorlds: max(work/workPerWorld, 1)}
}

// add counts what has been spent of another budget.
func (b *budget) add(other *budget) {
	b.spent += min(other.spent, other.limit)
	b.worlds += other.worlds
}

func (b *budget) spend(units int) { b.spent += units }

func (b *budget) spendOnSetUp(effects int) {
	b.worlds++
	b.spend(4 + effects/4)
}

func (b *budget) spendOnReading(bytes int) {
	b.read += bytes
	b.spend(b.read / bytesPerUnit)
	b.read %= bytesPerUnit
}

func (b *budget) check() error {
	if b.spent >= b.limit || b.maxWorlds > 0 && b.worlds >= b.maxWorlds {
		return errWork
	}
	return nil
}

// choices goes through all the answers to a series of calls of World.Choose, like an odometer.
type choices struct {
	// taken has the answers, and limits the number of possible ones for each.
	taken, limits []int
	// made counts the calls since rewind.
	made int
}

func (c *choices) rewind() { c.made = 0 }

// follow sets the answers.
func (c *choices) follow(answers []int) { c.taken = append(c.taken[:0], answers...) }

func (c *choices) choose(n int) int {
	if c.made == len(c.taken) {
		c.taken = append(c.taken, 0)
	}
	c.limits = append(c.limits[:c.made], n)
	c.made++
	return min(c.taken[c.made-1], n-1)
}

// advance goes on to the next series, and reports whether there is one.
func (c *choices) advance() bool {
	for last := min(c.made, len(c.taken)) - 1; last >= 0; last-- {
		if c.taken[last]+1 < c.limits[last] {
			c.taken = c.taken[:last+1]
			c.taken[last]++
			return true
		}
	}
	return false
}
