package pin

// FieldOffer is refused on when a seller's 402 holds no offer that can be read,
// or only offers of a kind that the buyer does not pay.
const FieldOffer Field = "offer"
