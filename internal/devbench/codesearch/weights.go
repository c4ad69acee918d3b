package codesearch

// The weights of a search by words. docs/search.md says how to measure a change to them.

// A passage's score is its BM25, as a share of the best passage's, plus these shares of its other fields.
const (
	nearWeight      = 0.5
	nameWeight      = 0.3
	settingWeight   = 1.6
	messageWeight   = 2
	namedWeight     = 0.8 // whatever the kind of file
	fileWeight      = 1
	pathWeight      = 0.7
	fileNamesWeight = 0.5
	// candidatePathWeight is that of the path in the first ranking, which has no passages yet.
	candidatePathWeight = 0.5
	// sameFileShare lowers each further passage of a file, so that the hits come from several.
	sameFileShare = 0.9
	// lengthShare is how much of a passage's length above the average counts against it. Long functions hold many answers.
	lengthShare = 0.3
	// openingCost lowers the top of a file, which names its subject and seldom answers anything.
	openingCost = 0.3
	// leastFileLength, as a share of the average, keeps a stub of a few lines from winning by its brevity.
	leastFileLength = 0.5
	// wantedTestWeight replaces testWeight when the query is about tests.
	wantedTestWeight = 0.8
)

// What an occurrence is worth, as a share of the word itself.
const (
	// A beginning of three letters earns beginningShare, and each further letter earns more.
	beginningShare = 0.25
	letterShare    = 0.15
	relativeShare  = 0.6
	akinShare      = 0.4 // any form but the word itself, where occurrences are not counted
	pairBonus      = 0.3 // beside a word that is its neighbour in the query too
	otherWordCost  = 0.5 // a word of a name that the query lacks
	localNameShare = 0.4
	ownerNameShare = 0.5
	shownWordShare = 0.3 // another row of the hit has it already
)

// What a line with a value is worth to a question about one, as a share of a line that sets a constant or field to a number.
const (
	localNumberShare = 0.7
	textShare        = 0.5
)

// What a row is worth without any word of the query, as a share of the rarest word.
const (
	codePull    = 0.01
	literalPull = 0.1
	numberPull  = 0.5
	valuePull   = 0.5 // it has the value of the chosen row above
	bodyPull    = 0.3 // it is what the chosen row above leads up to
)
