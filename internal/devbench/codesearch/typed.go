package codesearch

import "bytes"

// typed reads "Type name(", "Type name =" and "Type name;".
func (r declarationReader) typed(at int) declaration {
	line := withoutComment(r.line)
	length := bytes.IndexAny(line[min(at, len(line)):], "(=;[{\"")
	if length <= 0 {
		return declaration{}
	}
	sign := at + length
	end := len(bytes.TrimRight(line[:sign], " \t"))
	start := end
	for start > at && isNameByte(line[start-1]) {
		start--
	}
	if start <= at || !isLetter(line[at]) && line[at] != '_' || bytes.ContainsAny(line[at:start], ".-+|!?") {
		return declaration{}
	}
	d := r.named(r.assignedKind(), start)
	switch {
	case d.kind == statement:
	case hasAnyPrefix(line[at:], "typedef"):
		d.kind = typeName
	case line[sign] != '(':
		if d.kind == field && isShouted(line[start:end]) {
			d.kind = value
		}
		return r.withValue(d, bytes.IndexByte(line[end:], '='))
	case r.within == inFunction:
		return declaration{}
	default:
		d.kind = function
	}
	return d
}
