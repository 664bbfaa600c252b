package engine

import (
	"path/filepath"
	"reflect"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/runtime/commit"
)

// names refuses a name that is empty or taken.
type names map[string]bool

func (n names) claim(p *plan, name, what string) {
	switch {
	case name == "":
		p.refuse("one of the %s has no name", what)
	case !utf8.ValidString(name):
		p.refuse("one of the %s has the name %q, which is not UTF-8", what, name)
	case n[name]:
		p.refuse("two %s are named %q", what, name)
	}
	n[name] = true
}

func (p *plan) checkNames(g *DAG) {
	nodes, outputs, committers := names{}, map[*Vertex]names{}, map[commit.Committer]*node{}
	for _, v := range g.vertices {
		outputs[v] = names{}
	}
	for _, n := range g.nodes() {
		nodes.claim(p, n.name, "vertices or groups")
		for _, o := range n.outputs {
			for _, member := range n.members {
				outputs[member].claim(p, o.name, "outputs of "+member.describe())
			}
			if o.committer == nil {
				p.refuse("output %q of %s has no committer", o.name, n.describe())
			} else if t := reflect.TypeOf(o.committer); t.Kind() == reflect.Pointer && t.Elem().Size() > 0 {
				if other := committers[o.committer]; other != nil {
					p.refuse("output %q of %s has a committer that %s already uses; to share an output, give it to a group", o.name, n.describe(), other.describe())
				}
				committers[o.committer] = n
			}
		}
	}
}

// checkDirectories refuses what would otherwise fail only at the commit, after all the work.
func (p *plan) checkDirectories(g *DAG) {
	var paths []string
	taken := map[string]int{}
	for _, n := range g.nodes() {
		for _, o := range n.outputs {
			if d, ok := o.committer.(*directory); ok {
				path := d.absolute()
				paths = append(paths, path)
				taken[path]++
			}
		}
	}
	for _, path := range paths {
		if taken[path] > 1 {
			p.refuse("two outputs are the folder %s", path)
			taken[path] = 1
		}
		for inner, outer := path, filepath.Dir(path); outer != inner; inner, outer = outer, filepath.Dir(outer) {
			if taken[outer] > 0 {
				p.refuse("the output folder %s is inside the output folder %s", path, outer)
			}
		}
	}
}
