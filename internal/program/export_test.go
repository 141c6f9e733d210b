package program

// These let the tests that read shared data compare it with the package's own tables.
var (
	AppendText = appendText
	OpByTag    = opByTag
	ErrorNames = errorNames
	StoreTag   = storeTag
)
