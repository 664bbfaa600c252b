// Package goname spells the names that generated Go declares. The checker uses it to find
// names that would clash, and the generator prints from it, so the two always agree.
//
// A name depends on the package that it is generated into. In a package that is named after
// the machine, names are plain, such as StatePaid. In any other package they gain the machine's
// name, as in OrderStatePaid, so that several machines can share it. [In] makes that choice, and
// the methods of [Names] then spell each state, event, hook and outcome. [Names.Claims] lists
// every exported name together with the declaration that causes it.
package goname
