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

// pinLines pins every item on a line of the input that holds a comment or a pinned item.
func pinLines(items []item) {
	for first := 0; first < len(items); {
		end := first + 1
		for end < len(items) && items[end].line == items[end-1].lastLine {
			end++
		}
		// A comment above a line is about the first statement that starts there, so a brace before that statement must stay.
		startsWithBrace := items[first].role == opening || items[first].role == closing
		pinned := startsWithBrace && first > 0 && items[first-1].role == comment
		for i := first; i < end; i++ {
			pinned = pinned || items[i].pinned || items[i].role == comment
		}
		for i := first; pinned && i < end; i++ {
			items[i].pinned = true
		}
		first = end
	}
}

// gapBetween chooses the gap before an item, short of joining blocks and wrapping lists.
func gapBetween(before, it *item) gap {
	lines := it.line - before.lastLine
	pinned := before.pinned || it.pinned
	switch {
	case pinned && lines == 0:
		return tight
	case lines > 1 && before.role != opening && it.role != closing && (it.role == start || it.role == comment || before.role == comment):
		return blankLine
	case lines > 1 && before.role == comment:
		return blankLine // Without it, the comment would document what follows.
	case pinned, it.role == start, it.role == closing && before.role != opening:
		return newLine
	}
	return loose
}

// dropLastCommas removes a comma that ends a list of parameters, if the closing parenthesis is on its line.
func dropLastCommas(items []item) {
	for i := 1; i < len(items); i++ {
		if items[i].text == ")" && items[i].gap < newLine && items[i-1].text == "," && items[i-1].gap < newLine {
			items[i-1].text = ""
		}
	}
}

// joinIfShort puts a block on the line of its statement if it fits there, and holds one statement that has no block.
// head and open are the indexes of the statement's first item and of its brace.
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
		}
		if i > head {
			width += len(space(&items[i-1], &items[i])) + items[i].width()
		}
	}
	if width <= maxWidth {
		items[open+1].gap = loose
		items[end].gap = loose
	}
}

// wrap fills lines. It breaks after a comma, bar or plus, and inside parentheses only if what they belong to is too long for a line.
func wrap(items []item) {
	column := 0
	for i := range items {
		it := &items[i]
		if i > 0 && it.gap == loose && items[i-1].endsListItem() && column+widthToBreak(items, i) > maxWidth {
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

// widthToBreak returns the width from an item up to the next place to break that is not inside more parentheses.
func widthToBreak(items []item, from int) (width int) {
	for i := from; i < len(items) && width <= maxWidth; i++ {
		before := &items[i-1]
		if i > from && (items[i].gap >= newLine || before.parens <= items[from].parens && before.endsListItem()) {
			break
		}
		width += len(space(before, &items[i])) + items[i].width()
	}
	return width
}

// indentOf returns the number of tabs before an item that starts a line.
// A wrapped statement that has a block goes on deeper than the block, to set the two apart.
func indentOf(it *item) int {
	switch {
	case it.role != rest || it.text == ")":
		return int(it.depth)
	case it.inHead:
		return int(it.depth) + 2
	}
	return int(it.depth) + 1
}

// space returns what stands between two items of one line, apart from any semicolon.
func space(before, it *item) string {
	if it.role == rest && (it.text == "" || it.text == "," || it.text == ")") || before.text == "(" && it.role != comment ||
		it.text == "(" && before.role != comment || before.role == opening && it.role == closing {
		return ""
	}
	return " "
}
