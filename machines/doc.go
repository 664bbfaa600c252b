// Package machines holds the lifecycles of Apache Tez as .fsm files. Their Go is
// in generated/, their hooks are in runtime/engine, and docs/tez.md lists where they differ from Tez.
package machines

//go:generate go tool fsmgen gen --strict --tests ../runtime/engine/internal/vertexrun --out ../generated/vertex vertex.fsm
//go:generate go tool fsmgen gen --strict --tests ../runtime/engine/internal/taskrun --out ../generated/task task.fsm
//go:generate go tool fsmgen gen --strict --tests ../runtime/engine/internal/attemptrun --out ../generated/attempt attempt.fsm
//go:generate go tool fsmgen gen --strict --tests ../runtime/engine/internal/dagrun --out ../generated/dag dag.fsm

//go:generate go tool fsmdraw -o ../docs/img/vertex.svg vertex.fsm
//go:generate go tool fsmdraw -o ../docs/img/vertex-overview.svg --hide-state ERROR --hide-event V_RECOVER --hide-hooks vertex.fsm
//go:generate go tool fsmdraw -o ../docs/img/task.svg task.fsm
//go:generate go tool fsmdraw -o ../docs/img/attempt.svg attempt.fsm
//go:generate go tool fsmdraw -o ../docs/img/dag.svg dag.fsm
