package rank

import (
	"slices"
	"testing"
)

func TestTheBestDocumentsComeFirst(t *testing.T) {
	documents := []string{"list_files List the files", "createIssue Open a ticket", "read_file Read a file", "查詢城市的天氣", "傳送電子郵件", "Поиск файлов в проекте", "thing_17", "thing_170"}
	for query, want := range map[string][]int{
		"reading files": {2, 0}, "created issues": {1}, "明天天氣如何": {3}, "寄郵件": {4}, "найти файлы": {5}, "thing 170": {7, 6}, "zebra": nil, "": nil,
	} {
		if got := Best(query, documents, 2); !slices.Equal(got, want) {
			t.Errorf("%q found %v, want %v", query, got, want)
		}
	}
}
