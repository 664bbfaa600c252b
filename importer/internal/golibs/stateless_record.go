package golibs

import (
	"slices"

	"github.com/fsmgen/fsmgen/importer/internal/goeval"
)

var statelessCreators = []string{
	"NewStateMachine", "NewStateMachineWithMode", "NewStateMachineWithExternalStorage", "NewStateMachineWithExternalStorageAndArgs",
}

func (r *recorder) stateless() *goeval.Library {
	names := append(slices.Clip(statelessCreators), "Configure")
	return &goeval.Library{Path: "qmuntal/stateless", Types: "package stateless", Names: names, Call: func(call goeval.Call) goeval.Value {
		if call.Receiver.IsZero() {
			recorded := &recording{creation: call, convert: convertStateless}
			r.all = append(r.all, recorded)
			return recorded.machine()
		}
		if call.Name != "Configure" || len(call.Args) != 1 {
			return nil
		}
		name := call.Within + " " + call.Receiver.Text()
		if r.strays[name] == nil {
			r.strays[name] = &recording{creation: call, convert: convertStateless}
			r.strays[name].creation.Branch = nil
			r.all = append(r.all, r.strays[name])
		}
		return r.strays[name].machine().Method(call)
	}}
}

// machine returns the object that records the calls on a *StateMachine.
func (r *recording) machine() *goeval.Object {
	return &goeval.Object{Escape: r.escape, Method: func(call goeval.Call) goeval.Value {
		r.calls = append(r.calls, recordedCall{Call: call})
		if call.Name == "Configure" {
			return r.configuration(&call)
		}
		return nil
	}}
}

// configuration returns the object that records the calls on the result of Configure.
func (r *recording) configuration(configure *goeval.Call) *goeval.Object {
	object := &goeval.Object{Escape: r.escape}
	object.Method = func(call goeval.Call) goeval.Value {
		switch call.Name {
		case "Machine":
			return r.machine()
		case "State":
			return configure.Arg(0).Value
		}
		r.calls = append(r.calls, recordedCall{call, configure})
		return object
	}
	return object
}

func (r *recording) escape(call goeval.Call) { r.escapes = append(r.escapes, call) }

func (r *recording) isStray() bool { return !r.creation.Receiver.IsZero() }

// adoptStrays gives the calls on a machine that is known only by a name, such as o.sm, to the machines that are
// created for a variable or field of that name.
func (r *recorder) adoptStrays() {
	all := slices.Clone(r.all)
	r.all = slices.DeleteFunc(r.all, func(stray *recording) bool {
		if !stray.isStray() {
			return false
		}
		hasName := func(other *recording) bool {
			return !other.isStray() && slices.Contains(statelessCreators, other.creation.Name) && slices.Contains(other.creation.Hints, stray.creation.Receiver.Name())
		}
		owners := slices.DeleteFunc(slices.Clone(all), func(other *recording) bool { return !hasName(other) })
		if slices.ContainsFunc(owners, func(other *recording) bool { return other.creation.Site != owners[0].creation.Site }) {
			// Several are, so the stray must be in a method of the type that holds the machine.
			owners = slices.DeleteFunc(owners, func(other *recording) bool {
				return stray.creation.Within == "" || !slices.Contains(other.creation.Hints, stray.creation.Within)
			})
		}
		for _, owner := range owners {
			owner.calls = append(owner.calls, stray.calls...)
			owner.escapes = append(owner.escapes, stray.escapes...)
		}
		return len(owners) > 0
	})
}
