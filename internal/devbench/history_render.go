package devbench

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/git"
	"spoor/internal/lib/linediff"
)

const (
	hashDigits = 10
	// historyBytes is the room for messages and changed lines. The names of commits and files are written past it.
	historyBytes       = pageBytes
	historyLineBytes   = 300
	messageLines       = 30
	tracedMessageLines = 5
	removedRows        = 100
	tracedRows         = 40
)

// historyWriter writes commits, and notes which bytes are which commit's. No row has a line number, and none is
// noted as a file's, so that an old line cannot pass for today's.
type historyWriter struct {
	*excerpt.Builder
	commit string
	rows   int
}

func short(hash string) string { return hash[:min(len(hash), hashDigits)] }

func (w *historyWriter) note(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

func (w *historyWriter) row(text string) {
	row := clipLine(strings.Map(spaceForControl, text), 0, historyLineBytes)
	w.rows++
	w.WriteCommitRow(w.commit, w.rows, row.text)
	if row.cutAfter {
		w.WriteString(clipMark)
	}
	w.WriteByte('\n')
}

// spaceForControl keeps a commit's text from starting a row of its own, or moving a terminal's cursor.
func spaceForControl(r rune) rune {
	if r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) {
		return ' '
	}
	return r
}

func (w *historyWriter) heading(commit git.Commit) {
	if w.commit == "" {
		w.note("Cite a commit by its hash, followed by exact text of it in backticks. For today's lines, use read_file.")
	}
	w.commit, w.rows = commit.Hash, 0
	subject, _, _ := strings.Cut(commit.Message, "\n")
	w.row(fmt.Sprintf("%s %s %.60s: %s", short(commit.Hash), commit.Date, commit.Author, subject))
}

// body writes the message after its subject, and leaves most of the room to the change.
func (w *historyWriter) body(commit git.Commit, limit int) {
	_, body, _ := strings.Cut(commit.Message, "\n")
	end := w.Len() + historyBytes/3
	for line := range strings.Lines(body) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if limit--; limit < 0 || w.Len() > min(end, historyBytes) {
			w.note("    %s", clipMark)
			return
		}
		w.row("    " + line)
	}
}

// name returns a path of the repository as the tools show it.
func (q *inquiry) name(inRepository string) string {
	relative, _ := q.relative(inRepository)
	return showPath(relative)
}

// writeChange writes the rows about the lines from first to last, until the commit has limit rows.
// showable has read both versions.
func (q *inquiry) writeChange(change git.Change, first, last, limit int) {
	name, what := q.name(cmp.Or(change.New.Path, change.Old.Path)), "changed"
	switch {
	case change.Old.Path == "":
		what = "added"
	case change.New.Path == "":
		what = "deleted"
	case change.Old.Path != change.New.Path:
		what = "renamed from " + q.name(change.Old.Path)
	}
	before, after := q.blobs[change.Old.Blob], q.blobs[change.New.Blob]
	lack := cmp.Or(before.lack, after.lack)
	if change.Old.Path != "" && !change.Old.IsRegular() || change.New.Path != "" && !change.New.IsRegular() {
		lack = "a link or a submodule"
	}
	if lack != "" {
		q.out.row(fmt.Sprintf("%s (%s; %s)", name, what, lack))
		return
	}
	q.out.row(fmt.Sprintf("%s (%s)", name, what))
	rows := linediff.Compare(before.lines, after.lines)
	if change.New.Path == "" { // a deleted file has only its old numbers to go on from
		for i := range rows {
			rows[i].Sign, rows[i].New = linediff.Kept, rows[i].Old
		}
	}
	rows, removed := linediff.Within(rows, first, last), 0
	for i, row := range rows {
		// Removed lines have no number to go on from, so a long run of them must leave room for what follows.
		if row.Sign != linediff.Removed {
			removed = 0
		} else if removed++; removed > min(limit/2, removedRows) || removed > 1 && q.out.Len() > historyBytes*3/4 {
			if i+1 == len(rows) || rows[i+1].Sign != linediff.Removed {
				q.out.note("%s More lines were removed here.", clipMark)
			}
			continue
		}
		if q.out.rows >= limit || q.out.Len() > historyBytes {
			q.out.note("%s To go on, give revision=%s, path=%s and start_line=%d.", clipMark, short(q.out.commit), name, row.New)
			return
		}
		if i > 0 && row.New > rows[i-1].New+1 {
			q.out.row("…")
		}
		if change.New.Path == "" {
			row.Sign = linediff.Removed
		}
		q.out.row(string(row.Sign) + " " + row.Text)
	}
}
