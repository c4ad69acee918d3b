package codesearch

// setting reads a key, quoted or not, that may hold dashes and dots.
func (r declarationReader) setting(at int) declaration {
	for hasAnyPrefix(r.line[at:], `"`, "'", "-", " ", "[") {
		at++
	}
	d := r.named(field, at)
	if d.kind == statement {
		return d
	}
	for hasAnyPrefix(r.line[d.end:], "-", ".") {
		d.end = skipName(r.line, d.end+1)
	}
	sign := d.end
	if hasAnyPrefix(r.line[sign:], `"`, "'") {
		sign++
	}
	sign = skipSpaces(r.line, sign)
	if r.language == config && hasAnyPrefix(r.line[sign:], "]") {
		return d
	}
	if !hasAnyPrefix(r.line[sign:], ":", "=") {
		return declaration{}
	}
	if r.within == inFunction && !holdsLiteral(r.line[sign:]) {
		d.kind = local
	}
	return r.withValue(d, sign-d.end)
}
