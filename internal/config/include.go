package config

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"spoor/internal/lib/json5"
)

const (
	includeKey      = "$include"
	maxIncludeDepth = 10
	maxIncludes     = 100
)

// include returns v with each $include replaced by what its files hold. chain is the files being read, outermost first.
func (d *decoder) include(v *json5.Value, chain []string) (*json5.Value, error) {
	var err error
	for i := range v.Items {
		if v.Items[i], err = d.include(v.Items[i], chain); err != nil {
			return nil, err
		}
	}
	var names []*json5.Value
	var siblings []json5.Member
	for _, member := range v.Members {
		switch {
		case member.Key != includeKey:
			if member.Value, err = d.include(member.Value, chain); err != nil {
				return nil, err
			}
			siblings = append(siblings, member)
		case member.Value.Kind == json5.Array:
			names = append(names, member.Value.Items...)
		default:
			names = append(names, member.Value)
		}
	}
	v.Members = siblings
	var merged *json5.Value
	for _, name := range names {
		included, err := d.includeFile(name, chain)
		if err != nil {
			return nil, err
		}
		if included.Kind != json5.Object && (len(siblings) > 0 || merged != nil && merged.Kind != included.Kind) {
			return nil, d.errorAt(name.Start, "$include: %s holds %s, which cannot be merged with what stands beside it", name.Text, included.Kind)
		}
		merged = merge(merged, included)
	}
	if merged != nil && len(siblings) == 0 {
		return merged, nil
	}
	return merge(merged, v), nil
}

func (d *decoder) includeFile(name *json5.Value, chain []string) (*json5.Value, error) {
	if name.Kind != json5.String || name.Text == "" {
		return nil, d.errorAt(name.Start, "$include: expected a file's name, or a list of them")
	}
	path := resolve(filepath.Dir(chain[len(chain)-1]), name.Text)
	switch {
	case slices.Contains(chain, path):
		return nil, d.errorAt(name.Start, "$include: %s includes itself; remove one link of %s", name.Text, strings.Join(append(chain, path), " → "))
	case len(chain) > maxIncludeDepth || len(d.files) > maxIncludes:
		return nil, d.errorAt(name.Start, "$include: the limits are %d files, nested %d deep", maxIncludes, maxIncludeDepth)
	case !d.mayInclude(path):
		return nil, d.errorAt(name.Start, "$include: %s is outside the config's folder; move it there, or add its folder to SPOOR_INCLUDE_ROOTS", name.Text)
	}
	source, err := d.read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, d.errorAt(name.Start, "$include: there is no %s; a name is relative to the file that it stands in", path)
	} else if err != nil {
		return nil, d.errorAt(name.Start, "$include: %v", err)
	}
	root, err := d.parseFile(path, source)
	if err != nil {
		return nil, err
	}
	return d.include(root, append(slices.Clip(chain), path))
}

// mayInclude checks the real path of a file, after links. The config may itself be a link into a folder of dotfiles.
func (d *decoder) mayInclude(path string) bool {
	config := d.files[0].path
	roots := append(filepath.SplitList(d.getenv("SPOOR_INCLUDE_ROOTS")), filepath.Dir(config), filepath.Dir(followLinks(config)))
	return slices.ContainsFunc(roots, func(root string) bool {
		relative, err := filepath.Rel(followLinks(ExpandHome(root)), followLinks(path))
		return err == nil && filepath.IsLocal(relative)
	})
}

// merge lays over on top of under, as OpenClaw does: objects key by key, lists joined, and otherwise over wins.
func merge(under, over *json5.Value) *json5.Value {
	if under == nil || under.Kind != over.Kind {
		return over
	}
	over.Items = append(under.Items, over.Items...)
	position := map[string]int{}
	for i, member := range under.Members {
		position[member.Key] = i
	}
	members := under.Members
	for _, member := range over.Members {
		if i, shared := position[member.Key]; shared {
			delete(position, member.Key) // a key that one file has twice stays twice, and is reported
			member.Value = merge(members[i].Value, member.Value)
			members[i] = member
		} else {
			members = append(members, member)
		}
	}
	over.Members = members
	return over
}
