// Package sequence draws a failure of the simulator as a sequence diagram. It does no I/O.
//
// [HTML] returns a page on which a reader steps through the run, and [Mermaid] returns text for a bug report.
// Both take a story from story.Parse, which has checked its indexes.
//
// The page holds the story as JSON. In the assets folder, text.js puts text on the page, diagram.js builds
// the headings and a row for each step, and main.js moves from step to step. page.css does all the drawing.
package sequence
