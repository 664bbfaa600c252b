package engine

import (
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/model"
)

// checkPublishedFiles is for a task that runs again after a restart, when only some of its vertex's outputs are
// committed. The others will get the new attempt's work, so that must agree with the files that are published.
func (v *vertexRun) checkPublishedFiles(id model.AttemptID, messages []model.Message) error {
	earlier, hasWon := v.past.lastMessages[int(id.Task.Index)]
	if !hasWon || !slices.ContainsFunc(v.outputs, func(o *outputRun) bool { return !o.landed }) {
		return nil
	}
	for _, o := range v.outputs {
		if o.landed && !sameFiles(o.winner(v, id, earlier).Files, o.winner(v, id, messages).Files) {
			return fmt.Errorf("its files differ from those that it wrote before, and %s is already committed with the old ones", o.describe())
		}
	}
	return nil
}

// sameFiles goes by the size alone where history has no digest.
func sameFiles(earlier, later []File) bool {
	byName := make(map[string]File, len(later))
	for _, file := range later {
		byName[file.Name] = file
	}
	for _, old := range earlier {
		file, exists := byName[old.Name]
		if !exists || file.Size != old.Size || old.Digest != 0 && file.Digest != old.Digest {
			return false
		}
	}
	return len(earlier) == len(later)
}
