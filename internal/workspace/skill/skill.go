// Package skill finds skills in the Agent Skills format. A skill is text for the model, and grants nothing.
package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"spoor/internal/config"
	"spoor/internal/workspace"
)

const (
	mainFile     = "SKILL.md"
	maxFileBytes = 1 << 20
	maxDepth     = 6
	// maxFolders bounds the search of one place, whatever it is pointed at and however its links loop.
	maxFolders = 5000
)

// Skill is one that was found, whether or not it can be used.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Source is the kind of place, and Path the file.
	Source string `json:"source"`
	Path   string `json:"path"`
	Active bool   `json:"active"`
	// Inactive says why the agent does not have it. Broken means that the cause is a mistake in the file.
	Inactive string `json:"reason,omitempty"`
	Broken   bool   `json:"-"`
	// AllowedTools only tells doctor which tools the skill expects.
	AllowedTools []string `json:"-"`

	// The skill's folder is inner, which must stay inside base. A command has a file and no folder of its own.
	base, inner, file string
}

// place is a folder that may hold skills.
type place struct {
	source, base, inner string
	commands            bool
	// off says why nothing from here is active.
	off string
}

// places are in order of precedence, for skills with the same name. The project is never one, as it is not trusted.
func places(c *config.Config, agent string) []place {
	folder := c.Workspace(agent).Folder
	all := []place{{source: "workspace", base: folder, inner: "skills"}, {source: "workspace", base: folder, inner: ".agents/skills"}}
	if user, err := os.UserHomeDir(); err == nil {
		all = append(all, place{source: "user", base: filepath.Join(user, ".agents", "skills"), inner: "."})
	}
	all = append(all, place{source: "home", base: filepath.Join(c.Home, "skills"), inner: "."})
	for _, extra := range c.Skills.Load.ExtraDirs {
		all = append(all, place{source: "extraDirs", base: c.Resolve(extra), inner: "."})
	}
	for _, plugin := range c.FoundPlugins {
		from := place{source: "bundle " + plugin.Name, base: plugin.Folder}
		if plugin.Off != "" {
			from.off = "its bundle is off: " + plugin.Off
		}
		for i, inner := range slices.Concat(plugin.Skills, plugin.Commands) {
			from.inner, from.commands = filepath.ToSlash(inner), i >= len(plugin.Skills)
			all = append(all, from)
		}
	}
	return all
}

// Load reads every skill that an agent could have, sorted by name. With none, it costs a few failed opens.
func Load(c *config.Config, agent string) []Skill {
	all, seen, holders := []Skill{}, map[string]bool{}, map[string]string{}
	chosen := c.Workspace(agent).Skills
	for _, p := range places(c, agent) {
		for _, s := range p.search() {
			if seen[s.Path] {
				continue
			}
			seen[s.Path] = true
			switch enabled := c.Skills.Entries[s.Name].Enabled; {
			case p.off != "":
				s.Inactive, s.Broken = p.off, false
			case s.Broken:
			case holders[s.Name] != "":
				s.Inactive = holders[s.Name] + " has the same name and comes first"
			case enabled != nil && !*enabled:
				s.Inactive = "skills.entries." + s.Name + ".enabled is false"
			case chosen != nil && !slices.Contains(chosen, s.Name):
				s.Inactive = "it is not in the skills list of agent " + agent
			}
			s.Active = s.Inactive == ""
			if s.Active {
				holders[s.Name] = s.Path
			}
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b Skill) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Active returns those that the agent has.
func Active(all []Skill) []Skill {
	return slices.DeleteFunc(slices.Clone(all), func(s Skill) bool { return !s.Active })
}

// Warnings returns a warning for each skill that was skipped as broken.
func Warnings(all []Skill) []string {
	var warnings []string
	for _, s := range all {
		if s.Broken {
			warnings = append(warnings, "skipped "+s.Path+": "+s.Inactive)
		}
	}
	return warnings
}

// Folder returns the skill's own folder, or "" for a plugin's command, which has none.
func (s Skill) Folder() string {
	if s.file != mainFile {
		return ""
	}
	return filepath.Dir(s.Path)
}

type search struct {
	place
	root    *os.Root
	found   []Skill
	folders int
}

func (p place) search() []Skill {
	s := &search{place: p}
	var err error
	if s.root, err = os.OpenRoot(p.base); err != nil {
		if p.source == "extraDirs" || p.inner == "." && !errors.Is(err, fs.ErrNotExist) {
			s.skip(p.inner, err)
		}
		return s.found
	}
	defer s.root.Close()
	s.visit(p.inner, 0)
	return s.found
}

func (s *search) skip(name string, err error) {
	where := filepath.Join(s.base, name)
	s.found = append(s.found, Skill{Name: filepath.Base(where), Source: s.source, Path: where, Inactive: workspace.WithoutPath(err).Error(), Broken: true})
}

func (s *search) visit(name string, depth int) {
	switch info, err := s.root.Stat(name); {
	case errors.Is(err, fs.ErrNotExist) && depth == 0:
	case err != nil:
		s.skip(name, err)
	case info.IsDir():
		s.visitFolder(name, depth)
	case s.commands && strings.HasSuffix(name, ".md"), depth == 0 && path.Base(name) == mainFile:
		s.read(path.Dir(name), path.Base(name))
	}
}

func (s *search) visitFolder(name string, depth int) {
	s.folders++
	if s.folders == maxFolders {
		s.skip(name, fmt.Errorf("the search stops after %d folders; point to the skills more closely", maxFolders))
	}
	if s.folders >= maxFolders {
		return
	}
	if _, err := s.root.Lstat(path.Join(name, mainFile)); err == nil && (s.read(name, mainFile) || depth > 0) || depth == maxDepth {
		return
	}
	entries, err := fs.ReadDir(s.root.FS(), name)
	if err != nil {
		s.skip(name, err)
	}
	for _, entry := range entries {
		if !hidden(entry.Name()) && (s.commands || !entry.Type().IsRegular()) {
			s.visit(path.Join(name, entry.Name()), depth+1)
		}
	}
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") || name == "node_modules" }

// read adds the skill in a file, and reports whether it is valid.
func (s *search) read(folder, file string) bool {
	skill := Skill{Name: strings.TrimSuffix(file, ".md"), Source: s.source, Path: filepath.Join(s.base, folder, file), base: s.base, inner: folder, file: file}
	if file == mainFile {
		skill.Name = filepath.Base(skill.Folder())
	}
	text, err := skill.text(file)
	if err == nil {
		err = skill.parse(text)
	}
	if err != nil {
		skill.Inactive, skill.Broken = err.Error(), true
	}
	s.found = append(s.found, skill)
	return err == nil
}

func (s Skill) text(file string) (string, error) {
	root, err := workspace.Open(s.base, s.inner)
	if err != nil {
		return "", err
	}
	defer root.Close()
	return workspace.ReadText(root, file, maxFileBytes)
}

// Body returns the skill's instructions, without their front matter.
func (s Skill) Body() (string, error) {
	text, err := s.text(s.file)
	if err != nil {
		return "", err
	}
	_, body, err := split(text)
	return strings.ReplaceAll(body, "{baseDir}", filepath.Dir(s.Path)), err
}
