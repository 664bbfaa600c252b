// Package count is Tez's OrderedWordCount as a DAG of three vertices:
//
//	tokenize -> sum -> order
//
// [Job.DAG] builds the graph. Each vertex has a file of its own:
//
//   - tokenize has one task for each split of the input. A task counts the words of its split, and sends each
//     word to the sum task that the word's hash selects.
//   - sum adds up the counts for its share of the words, and sends them on in sorted order.
//   - order has one task, which merges those sorted lists and writes the result.
//
// The engine sees records only as bytes, so record.go defines their format. input.go lists the input files and
// divides them into splits, and counter.go has the table in which tasks count words.
package count
