package exchange

import "github.com/fsmgen/fsmgen/runtime/model"

// Volume is how much data has been written to an edge.
type Volume struct{ Records, Bytes int64 }

// VolumeOf returns the volume of a Data message. One from history has its bytes, but no count of records.
func VolumeOf(data model.Message) Volume {
	volume := Volume{Records: data.Records}
	for _, size := range data.Sizes {
		volume.Bytes += size.Bytes
	}
	return volume
}

// traffic adds up the volumes of an edge's source tasks.
type traffic struct {
	// bySource is nil until a task has written something.
	bySource []Volume
	total    Volume
	// uncounted is the number of source tasks whose records are missing from total.
	uncounted int
}

// add counts a task's volume in if sign is 1, and out if it is -1.
func (t *traffic) add(v Volume, sign int64) {
	t.total.Records += sign * v.Records
	t.total.Bytes += sign * v.Bytes
	if v.Bytes > 0 && v.Records == 0 {
		t.uncounted += int(sign)
	}
}

// SetVolume notes what the winner of a source task has written, in place of any earlier winner's.
func (e *Edge) SetVolume(source int, v Volume) {
	t := &e.traffic
	if t.bySource == nil {
		if v == (Volume{}) {
			return
		}
		t.bySource = make([]Volume, e.from.Tasks())
	}
	t.add(t.bySource[source], -1)
	t.add(v, 1)
	t.bySource[source] = v
}

// Volume returns the total of all source tasks, and the number of tasks whose records it lacks.
func (e *Edge) Volume() (total Volume, uncounted int) { return e.traffic.total, e.traffic.uncounted }
