package textfile

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// followers gives, for each letter from а to я and then for the start of a word, the letters that
// often come next and those that sometimes do; "." ends the word. The lists are model-labelled.
const followers = `.лнтврксм/здейжчяюцбпгшхщфи
оыеарл/уиъкнщяс.х
.оаеиы/нлрсуткяпвшздх
ориае/улд.нк
еаоилн/у.рысвьптякдмжцг
.нтрлсм/дквйгзжчешпбщхцояю
енди/аку.бо
ав.моиды/неурялбкг
.стяелнмз/вйкирчхцдюогбпфшщажу
.лст/дндкмтшчцв
оаи.ет/урлсцнвк
иеьоая/юуы.нжлксч
еоа.иы/уянмплбвс
еоаиын/.тяусдьцкфчгвю
.вслмртдн/бгйежкзпчшяхиоцщюфа
рое/аиулыятцнп.с
аеоиу/ыжмнтяс.вьгкшдхлбрпч
ттк.яиоеп/ласьвуынмчхрбшцф
оь.аеир/свынукятлпчдм
.дстюкщ/елмжчрпнгзбшйвхяац
аиоу/ерлт.фы
.о/ареинвтус
иеа/ы.уов
еаит/ну.кьлшр
иеа/клуньотр.
еиа/ун.ь
ея/ю
.йехмв/лтпсбкршзчдн
.нзк/стшюяеимбцв
тлк/мснпфхр
.чщт/сбдцрз
.те/внзмдюхщлсцчярй
псвноикд/рзмутбфачэлгеяцшхж`

// letterShares is the share of each letter from а to я, and of word ends, in parts per thousand.
var letterShares = [...]float64{
	69, 14, 39, 13, 27, 73, 8, 15, 64, 11, 29, 36, 27, 59, 89, 26,
	42, 45, 54, 22, 4, 7, 5, 11, 5, 3, 1, 16, 15, 2, 5, 17, 140,
}

const (
	alphabetSize = 32
	wordEdge     = alphabetSize
)

// russian holds the surprise of each letter after each other one.
type russian [alphabetSize + 1][alphabetSize + 1]float64

func newRussian() *russian {
	var model russian
	for previous, row := range strings.Split(followers, "\n") {
		often, sometimes, _ := strings.Cut(row, "/")
		var weights [alphabetSize + 1]float64
		total := 0.0
		for next := range weights {
			letter := 'а' + rune(next)
			if next == wordEdge {
				letter = '.'
			}
			weights[next] = math.Sqrt(letterShares[next])
			switch {
			case strings.ContainsRune(often, letter):
				weights[next] *= 100
			case strings.ContainsRune(sometimes, letter):
				weights[next] *= 25
			}
			total += weights[next]
		}
		for next, weight := range weights {
			model[previous][next] = math.Log(total / weight)
		}
	}
	return &model
}

func (m *russian) surprise(word string) float64 {
	total, previous := 0.0, wordEdge
	var last, beforeLast rune
	for _, r := range word {
		letter, extra := russianLetter(unicode.ToLower(r))
		if letter != wordEdge || previous != wordEdge {
			total += m[previous][letter]
		}
		total += extra + caseSurprise(beforeLast, last, r)
		previous, last, beforeLast = letter, r, last
	}
	// The other models pay nothing to end a word, so this one pays only for an unusual end.
	if previous != wordEdge {
		total += m[previous][wordEdge] - 1.5
	}
	return total
}

// russianLetter places r in the alphabet. Letters of the neighbouring languages count as the
// nearest Russian one, at some extra surprise, and everything else ends the word.
func russianLetter(r rune) (letter int, extra float64) {
	switch {
	case r >= 'а' && r <= 'я':
		return int(r - 'а'), 0
	case r == 'ё' || r == 'є':
		return 'е' - 'а', 3
	case r == 'і' || r == 'ї':
		return 'и' - 'а', 2
	case isLetter(r):
		return wordEdge, asciiSurprise + 3
	case r < utf8.RuneSelf, strings.ContainsRune("«»—–№…“”„\u00A0", r):
		return wordEdge, asciiSurprise + 1
	}
	return wordEdge, rareSurprise
}

// caseSurprise expects words in lower case, with a capital, or all in capitals.
func caseSurprise(beforeLast, last, r rune) float64 {
	upper := unicode.IsUpper
	switch {
	case r < utf8.RuneSelf:
		return 0
	case upper(r) && unicode.IsLower(last):
		return 5
	case upper(r) && !upper(last):
		return 1
	case upper(r) && !upper(beforeLast):
		return 2
	case unicode.IsLower(r) && upper(last) && upper(beforeLast):
		return 5
	}
	return 0
}
