package format

// chooseBreaks sets each item's gap.
func chooseBreaks(items []item) {
	pinLines(items)
	for i := 1; i < len(items); i++ {
		items[i].gap = gapBetween(&items[i-1], &items[i])
	}
	dropLastCommas(items)
	head := 0
	for i := range items {
		if items[i].role == start {
			head = i
		}
		if items[i].role == opening {
			joinIfShort(items, head, i)
		}
	}
	wrap(items)
}

// pinLines spreads each pin to all that shares a line with it.
func pinLines(items []item) {
	for first := 0; first < len(items); {
		end, pinned := first, false
		for ; end < len(items) && (end == first || items[end].line == items[end-1].lastLine); end++ {
			pinned = pinned || items[end].pinned || items[end].role == comment
		}
		// A comment above a line is about the first statement that starts there.
		if pinned = pinned || first > 0 && items[first-1].role == comment && (items[first].role == opening || items[first].role == closing); pinned {
			for i := first; i < end; i++ {
				items[i].pinned = true
			}
		}
		first = end
	}
}

func gapBetween(before, it *item) gap {
	lines := it.line - before.lastLine
	pinned := before.pinned || it.pinned
	switch {
	case pinned && lines == 0:
		return tight
	case lines > 1 && before.role != opening && it.role != closing && (it.role == start || it.role == comment || before.role == comment):
		return blankLine
	case lines > 1 && before.role == comment:
		return blankLine // Or it would become the comment of what follows.
	case pinned, it.role == start, it.role == closing && before.role != opening:
		return newLine
	}
	return loose
}

// dropLastCommas empties those that end a list of parameters on the line of its parenthesis.
func dropLastCommas(items []item) {
	for i := 1; i < len(items); i++ {
		if items[i].text == ")" && items[i].gap < newLine && items[i-1].text == "," && items[i-1].gap < newLine {
			items[i-1].text = ""
		}
	}
}

// joinIfShort puts a block on the line of its head if it holds one statement, that has no block, and all fits.
func joinIfShort(items []item, head, open int) {
	end := open + 1
	for end < len(items) && (end == open+1 && items[end].role == start || items[end].role == rest) {
		end++
	}
	if end == open+1 || items[end].role != closing || items[open].depth == 0 {
		return
	}
	width := tabWidth*int(items[head].depth) + items[head].width()
	for i := head; i <= end; i++ {
		if items[i].pinned {
			return
		} else if i > head {
			width += len(space(&items[i-1], &items[i])) + items[i].width()
		}
	}
	if width <= maxWidth {
		items[open+1].gap, items[end].gap = loose, loose
	}
}

// wrap fills lines. It breaks after a comma or bar, and inside parentheses only if what they belong to is too long for a line.
func wrap(items []item) {
	column := 0
	for i := range items {
		it := &items[i]
		if i > 0 && it.gap == loose && (items[i-1].text == "," || items[i-1].text == "|") && column+widthToBreak(items, i) > maxWidth {
			it.gap = newLine
		}
		if i == 0 || it.gap >= newLine {
			column = tabWidth * indentOf(it)
		} else {
			column += len(space(&items[i-1], it))
		}
		column += it.width()
	}
}

// widthToBreak is what follows the gap before an item, up to the next place to break that is no deeper.
func widthToBreak(items []item, from int) (width int) {
	for i := from; i < len(items) && width <= maxWidth; i++ {
		before := &items[i-1]
		if i > from && (items[i].gap >= newLine || before.parens <= items[from].parens && (before.text == "," || before.text == "|")) {
			break
		}
		width += len(space(before, &items[i])) + items[i].width()
	}
	return width
}

// indentOf is for an item that starts a line. A head goes on deeper than its block.
func indentOf(it *item) int {
	switch {
	case it.role != rest || it.text == ")":
		return int(it.depth)
	case it.inHead:
		return int(it.depth) + 2
	}
	return int(it.depth) + 1
}

// space is what stands between two items of one line, but for a semicolon.
func space(before, it *item) string {
	if it.role == rest && (it.text == "" || it.text == "," || it.text == ")") || before.text == "(" && it.role != comment ||
		it.text == "(" && before.role != comment || before.role == opening && it.role == closing {
		return ""
	}
	return " "
}
