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

const everydayWords = " abandon able above abrupt absence absolute access accident accompany accumulate achieve acquire across act active actively actual" +
	" addition adjust adopt advance advertise advice affect again against agree ahead aim alive almost alone along already alter" +
	" although always amend among amount announce another answer anymore anyone anything anyway anywhere apart appear applicable apply" +
	" approach appropriate approximate arbitrary area arise around arrange arrive assemble assign assist associate assume attach" +
	" attention automatic available average avoid await awake aware away back backward bare barely base basic bear because become began" +
	" begun behalf behave behavior behaviour behind believe belong below benefit beside best better beyond bit blank block blow body" +
	" boot borrow both bother bottom bound boundary break brief bring broad broke broken brought browser bump burst busy caller came" +
	" candidate capture care carefully carry case catch caught cause cease ceiling central chain chance choice chop chunk claim classify" +
	" clock closely collapse collect combination comfortable common communicate complete component compose comprise concern conclude" +
	" concrete condition confirm conflict confuse consecutive consequence conservative consider consist consistent constraint consult" +
	" consume contact content continue contrast control convention cope core correct correspond cost cover crash criteria criterion" +
	" cross custom cut cutoff cycle damage danger data day dead deal declare deem defer definite degree deliver demand denote depend" +
	" derive describe design designate desire destroy detail determine developer dictate die differ difference different difficult digit" +
	" direct disappear discover discuss dispose distance distinguish distribute divide down drain draw drive due duration earlier early" +
	" easy edge effect effort either elapse eligible eliminate else embed employ empty encounter enforce engage enormous enough enter" +
	" entire equal equivalent especially essential establish estimate evaluate even eventual ever every everyone everything evict exact" +
	" examine example exceed except excess exchange exclude exhaust exist expect experience explain expose express extend extent extra" +
	" extract face fact factor fair fake fall fallen familiar far fashion fast fault feature feed feel few fewer figure fill final fine" +
	" finish fire first fit five fix floor flow focus follow force forever forget form formal former forth forward four fraction" +
	" fragment free fresh friend front full further gain gap gather gave general given global goal goes gone good got govern grab grace" +
	" grant great grew group grow grown guard half halt hand hang hard harm head hear heavy held help helper high hint hit honor honour" +
	" hope hour however huge human idea ideal identify idle imply import impose impossible inactive inactivity include incoming" +
	" incorrect increase indefinite indicate individual induce infer influence inform inherit inner input inside inspect instance" +
	" instant instead instruct intend intent interest internal interpret interrupt introduce invent invoke involve issue job kick kind" +
	" know known label lack land last late later latter launch lay layer layout lazy lead learn leave left legal lenient less let level" +
	" lie life lift light like likely linger listen little live local logic loop loose lose lost lot low made main maintain major manage" +
	" manner manual margin mark match matter may maybe meaning meant measure mechanism meet member mention mere middle milli mind minor" +
	" minute miss mistake mistype mix mode modern moment month more mostly mount move multiple must natural near nearby necessary need" +
	" neighbor neither nest never next nice nobody none nor normal note nothing notice notify now obey observe obvious occupy occur odd" +
	" offend offer official old omit once ongoing onto open operate opposite order ordinary original otherwise ought outcome outer" +
	" outgoing output outside outstanding overall overflow overhead override overwrite own page pair part partial particular pass past" +
	" patience peek peer pend people percent percentage permanent persist person phase phrase piece pile place plain play plus point" +
	" pose possess possible potential practice precede precise predict prefer premature prepare present press pretend pretty prevent" +
	" primary prior problem proceed process produce program progress prohibit promise proper propose protect prove provide pull purpose" +
	" push put qualify quantity question quick quiet quit quite ran random range rare rate rather raw reach react ready real realize" +
	" reason recent recognise recognize recommend record recover reduce refer reflect refresh regard regardless regular relate release" +
	" relevant rely remain remember remote renew repair repeat reply report require reside resolve resort resource respect respond rest" +
	" restore restrict result resume retire reuse reveal reverse rid right rise risk role roll room rough round routine row rule safe" +
	" sake sample satisfy saw say scale scan scheme scope see seek seem seen sense sensible serve several shape share shift short shown" +
	" shrink shut side signal silent similar simple since single sink sit situation six slack slight slow small smart solve someone" +
	" sometimes soon sort span spare speak special specific spend spent spot spread stage stale stall stand standard state stay step" +
	" stick still strategy stray stretch strict strong structure stuck stuff subject subsequent succeed success sufficient suggest suit" +
	" sum supply support suppose supposed sure surround survive swap switch symbol system taken talk task team tear technique tell ten" +
	" tend term text therefore thing think third though thought three through throughout thrown thus tie tight till tiny today told" +
	" tolerate too took tool top total touch toward track trail transfer travel treat trigger trim trouble true trust tune twice two" +
	" typical ultimate unable under understand undo unexpected unfinished unhandled unit unknown unless unread unsafe unset unused upon" +
	" useless user usual utility various vary very via view violate visible visit wake walk want waste watch weak week well went" +
	" whatever whenever whole wish within wonder word work worker worth wrap wrong year yet yield zero "
