package sequence

import (
	"embed"

	"github.com/fsmgen/fsmgen/gen/internal/onefile"
	"github.com/fsmgen/fsmgen/runtime/sim/story"
)

//go:embed assets
var assets embed.FS

// HTML returns one page that needs no other file. source names the story's file.
func HTML(s *story.Story, source string) ([]byte, error) {
	return onefile.Render(onefile.Page{Assets: assets, Scripts: []string{"text.js", "diagram.js", "main.js"}, Source: source}, s)
}
