package devbench

import "testing"

func TestANameIsFoundAsModelsWriteIt(t *testing.T) {
	h := project(t, files{"部署v2说明.md": "limit = 41", "a b.txt": "", "shop/[slug]/page.tsx": "", "shop/s/other.tsx": ""})
	h.read("部署 v2 说明.md").shows("limit = 41")
	h.read("ab.txt").fails("cannot find")
	h.call("list_files", args{"pattern": "shop/[slug]/*.tsx"}).shows("shop/[slug]/page.tsx", "shop/s/other.tsx")
}
