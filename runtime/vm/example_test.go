package vm_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// half gives its vertex a task for every two of its source's.
type half struct {
	vm.Base
	c *vm.Context
}

func (m half) SourceChanged(source *vm.Source) error {
	if m.c.Tasks() != vm.Deferred {
		return nil
	}
	return m.c.SetTasks((source.Tasks + 1) / 2)
}

func (m half) Started() error { return m.c.ScheduleAll() }

// A Host tests a plugin without an engine.
func ExampleHost() {
	plugin := vm.PluginFunc(func(c *vm.Context) (vm.Manager, error) { return half{c: c}, nil })
	host, err := vm.NewHost(plugin, vm.Vertex{Name: "pairs", Tasks: vm.Deferred, Edges: []vm.Edge{{From: "read", Kind: edge.Broadcast}}})
	if err != nil {
		panic(err)
	}
	fmt.Println(host.SourceConfigured("read", 5), host.Start())
	decided := host.Decisions()
	fmt.Println(decided.Tasks, decided.Scheduled)
	// Output:
	// <nil> <nil>
	// 3 [0 1 2]
}
