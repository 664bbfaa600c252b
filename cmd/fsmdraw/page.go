package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/diagram"
	"github.com/fsmgen/fsmgen/gen/page"
)

// pageRenderer returns the renderer for HTML. If the picture is too large to lay out, the page has no overview.
func pageRenderer(m *machine.Machine, coverage *page.Coverage) renderer {
	return func(ctx context.Context, p *diagram.Picture, source string) ([]byte, error) {
		pictures, err := drawForPage(ctx, p)
		if err != nil && !errors.Is(err, errTooLarge) {
			return nil, err
		}
		return page.HTML(m, source, pictures, coverage)
	}
}

func drawForPage(ctx context.Context, p *diagram.Picture) (page.Pictures, error) {
	drawing, err := svgElement(ctx, p)
	if err != nil {
		return page.Pictures{}, err
	}
	across, acrossErr := svgElement(ctx, p.Outline(diagram.Across))
	down, downErr := svgElement(ctx, p.Outline(diagram.Down))
	return page.Pictures{Drawing: drawing, Lines: p.Lines(), Across: across, Down: down}, errors.Join(acrossErr, downErr)
}

// readCoverage merges the coverage files. It returns nil if there are none.
func readCoverage(m *machine.Machine, paths []string) (*page.Coverage, error) {
	if paths == nil {
		return nil, nil
	}
	coverage := page.NewCoverage(m)
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		readErr := coverage.Read(file)
		closeErr := file.Close()
		if err := errors.Join(readErr, closeErr); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	if coverage.Taken()+coverage.Unknown() == 0 {
		return nil, fmt.Errorf("the coverage has no arc of machine %s: run its tests with -count 1, and FSMGEN_COVERAGE set to an absolute path", m.Name)
	}
	if n := coverage.Unknown(); n > 0 {
		fmt.Fprintf(os.Stderr, "fsmdraw: warning: the coverage has arcs that %s does not (lines: %d); if it has changed, delete the file and test again\n", m.Name, n)
	}
	return coverage, nil
}
