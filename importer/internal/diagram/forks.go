package diagram

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// rewriteBars leaves only those forks whose arrows enter the regions of a parallel state. Any other fork becomes a
// parallel state, and a join becomes an arrow that waits for the regions. A bar that is neither becomes a choice.
func (g *graph) rewriteBars() {
	bars := slices.DeleteFunc(slices.Clone(g.nodes), func(n *node) bool { return n.kind != barNode })
	for _, bar := range bars {
		if len(bar.out) > 1 && parallelAround(targetsOf(bar)) == nil && !g.makeParallel(bar) {
			bar.kind = choiceNode
			bar.Warn(diag.ChangedMeaning, bar.at, "the branches of this fork share states, so they cannot be regions; it now takes one of them")
		}
	}
	for _, bar := range bars {
		g.rewriteJoin(bar)
		if bar.kind == barNode && len(bar.out) <= 1 {
			bar.kind = choiceNode
		}
	}
}

func targetsOf(n *node) (targets []*node) {
	for _, a := range n.out {
		targets = append(targets, a.to)
	}
	return targets
}

// regionOf returns the region of a parallel state that holds n, or nil.
func regionOf(parallel, n *node) *node {
	for n != nil && (n.parent != parallel || !n.isRegion) {
		n = n.parent
	}
	return n
}

// parallelAround returns the parallel state that holds all the nodes in two or more of its regions, or nil.
func parallelAround(nodes []*node) *node {
	if len(nodes) < 2 {
		return nil
	}
	around := nodes[0].parent
	for _, n := range nodes {
		for !around.contains(n.parent) {
			around = around.parent
		}
	}
	if slices.ContainsFunc(nodes, func(n *node) bool { return regionOf(around, n) == nil }) {
		return nil
	}
	return around
}

// makeParallel turns a fork into a parallel state, with a region for the nodes of each branch.
func (g *graph) makeParallel(fork *node) bool {
	branchOf := map[*node]*arrow{}
	for _, branch := range fork.out {
		head := branch.to
		if branchOf[head] != nil || head.parent != fork.parent || head == fork || head.kind == endNode || head.isHistory() {
			return false
		}
		branchOf[head] = branch
	}
	for _, branch := range fork.out {
		claimBranch(fork, branch, branchOf)
	}
	regions := map[*arrow]*node{}
	for _, branch := range fork.out {
		regions[branch] = g.addRegion(fork, branch.at)
		branch.from = g.markIn(regions[branch], startNode, branch.at)
		branch.from.out = []*arrow{branch}
	}
	for n, branch := range branchOf {
		if n.parent == fork.parent {
			n.parent = regions[branch]
		}
	}
	if fork.in != nil {
		fork.at = fork.in[0].at
	}
	fork.kind = stateNode
	fork.out = nil
	return true
}

// claimBranch adds to branchOf the nodes that can be reached only through one arrow of a fork.
func claimBranch(fork *node, branch *arrow, branchOf map[*node]*arrow) {
	reached := []*node{branch.to}
	arrivals := map[*node]int{}
	for i := 0; i < len(reached); i++ {
		for _, next := range targetsOf(reached[i]) {
			arrivals[next]++
			// A join belongs to the branch only if it ends a fork inside the branch.
			waits := next.kind == barNode && arrivals[next] < len(next.in)
			if branchOf[next] == nil && !waits && !next.contains(fork) && next.kind != endNode {
				branchOf[next] = branch
				reached = append(reached, next)
			}
		}
	}
	// A node that can also be entered from elsewhere lies outside, and then so may those after it.
	isFromElsewhere := func(a *arrow) bool {
		return branchOf[a.from] != branch && a.from.kind != startNode || a.from.kind == startNode && a.from.parent == fork.parent
	}
	for doubtful := slices.Clone(reached[1:]); len(doubtful) > 0; {
		n := doubtful[0]
		doubtful = doubtful[1:]
		if n != branch.to && branchOf[n] == branch && slices.ContainsFunc(n.in, isFromElsewhere) {
			delete(branchOf, n)
			doubtful = append(doubtful, targetsOf(n)...)
		}
	}
}

// rewriteJoin changes the arrows into a bar, if they come from several regions. Each of those regions gets a state to
// wait in, and the parallel state gets an arrow that waits for them all.
func (g *graph) rewriteJoin(bar *node) {
	var sources []*node
	for _, a := range bar.in {
		sources = append(sources, a.from)
	}
	parallel := parallelAround(sources)
	if parallel == nil || parallel == bar {
		return
	}
	waitingIn := map[*node]*node{}
	var waiting []*node
	for _, a := range bar.in {
		region := regionOf(parallel, a.from)
		if waitingIn[region] == nil {
			waitingIn[region] = g.add(&node{title: []string{a.from.name() + " done"}, at: a.at, parent: region})
			waiting = append(waiting, waitingIn[region])
		}
		a.to = waitingIn[region]
		a.to.in = append(a.to.in, a)
	}
	bar.in = nil
	if bar.kind != barNode || len(bar.out) != 1 {
		(&arrow{from: parallel, to: bar, at: bar.at, waitsFor: waiting}).connect()
		return
	}
	onward := bar.out[0]
	onward.from = parallel
	onward.waitsFor = waiting
	parallel.out = append(parallel.out, onward)
	bar.out = nil
	bar.kind = noteNode // Nothing leads to it any more.
}
