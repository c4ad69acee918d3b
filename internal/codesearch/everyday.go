package codesearch

import "slices"

// isEveryday reports whether a lower-case word is ordinary English. A project that lacks such a word may
// put it differently; a project that lacks "kafka" has no Kafka.
func isEveryday(word string) bool {
	if len(word) < 3 || len(word) > 4 && hasAnySuffix(word, "ed", "ly", "ing", "est", "ous", "ful", "ble", "ive") {
		return true
	}
	forms := baseForms(word)
	forms = append(forms, roots(forms[len(forms)-1])...)
	return slices.ContainsFunc(forms, func(form string) bool { return listed(everydayWords, form) || listed(faintWords, form) }) ||
		len(groupMates(synonyms, forms))+len(groupMates(abbreviations, forms)) > 0
}

const everydayWords = " above access achieve across act active actual adjust affect again against ahead aim alive almost alone along" +
	" already alter although always among amount another answer anyone anything anywhere apart appear apply approach area arise" +
	" around arrive assign assume attach automatic avoid await aware away back base basic because become behave behavior behaviour" +
	" behind belong below beside best better beyond block body both bottom bound boundary break bring broken browser busy care carry case catch cause" +
	" ceiling chance choice chunk collect common complete concern condition consider consist constraint consume content continue control" +
	" correct cost cover custom cut cutoff data day dead deal declare deliver depend derive describe design detail determine differ" +
	" difference different direct discover divide down due duration early easy effect either else empty enforce enough enter entire equal" +
	" establish even ever every everything exact example exceed except exist expect explain extra extract fact fall far fast feature few figure fill" +
	" final finish first fit fix floor follow force form free fresh front full further gather general given global good govern grab great grow guard half hand" +
	" hard help helper high hit hour however human idea identify idle impose include increase indicate inner input inside instance instead" +
	" intend internal invoke involve issue job kind know known last late later lead leave less let level lie life like likely little live" +
	" local logic loop lose lost low main maintain manage manner mark match matter may maybe measure mechanism meet middle minute mistake mistype" +
	" mode moment more move multiple must near necessary need neither never next nobody none normal nothing notice now occur offer old once open" +
	" operate order ordinary original otherwise outer output outside overall own part particular pass past people person piece place plain point" +
	" possible prefer prepare present prevent primary prior problem proceed process produce program proper protect provide purpose put quantity question" +
	" quick quit quite range rate rather reach ready real reason recognise recognize record reduce refer regular relate relevant rely remain" +
	" remember repeat report require reside respect rest restrict result reuse right role routine row rule safe say see seem seen sense serve several" +
	" share short side signal similar simple since single sit situation slow small someone soon sort speak special specific spend stand standard" +
	" state stay step still strategy stuff suggest suit supply support suppose sure symbol system talk task text thing think third though three through" +
	" thrown tiny today tolerate too tool top total track treat trigger true twice two typical under understand unit unknown unless upon user usual" +
	" utility various very via want watch week well whatever whenever whole within word work worker wrap wrong year yet yield "
