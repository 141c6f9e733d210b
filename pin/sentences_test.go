package pin_test

import (
	"testing"

	"github.com/pinbuy/pinbuy/pin"
)

// The expectations in this file are model-labelled.

var shop = menuOf(
	"Espresso", "Espresso (double)", "Espresso Tonic", "Tonic", "Cookie", "Beans", "Tip", "Module 3", "7 Up",
	"Milk Chocolate", "Fish & Chips", "Pastry", "Sandwich", "Socks", "Wings (6 pieces)", "Wine (glass)", "Wine (bottle)",
	"Cheese Pizza", "Four Cheese Pizza", "Pepsi", "Pepsi Max", "🍩 Donut", "Soup - large", "Pão de queijo", "Gâteau",
	"Eau", "Thé", "Limón", "Rice 1.5kg", "5 Dollar Card", "Cola (can)", "Shepherd's Pie", "Cup of Cocoa", "Cocoa", "抹茶",
)

func TestUnderstoodSentences(t *testing.T) {
	for _, c := range []struct {
		product  string
		quantity uint64
		limit    string
		asks     []string
	}{
		{"Espresso", 1, "", []string{
			"\ufeffone espresso\r\n", "Hi! I'd like an espresso, thanks.", "I’ll have the espresso", "can you get me an espresso?",
			"may I please have a cup of espresso?", "just one espresso for me", "a single espresso", "another espresso",
			"one more espresso", "espresso, pay with USDC", "1 x espresso", "je voudrais un espresso svp", "espresso please?",
			"¿me pones un espresso?", "eu quero um espresso, por favor", "I want to buy an espresso", "order espresso", "one\u00a0espresso",
		}},
		{"Espresso", 2, "", []string{
			"2 espresso", "x2 espresso", "espresso 2x", "espresso × 2", "espresso (x2)", "espresso, qty: 2", "a pair of espressos", "um par de espressos",
			"two cups of espresso", "2 of your espressos", "deux tasses d'espresso", "dos tazas de espresso", "duas xícaras de espresso", "two espressoes",
		}},
		{"Cookie", 6, "", []string{"half a dozen cookies", "a half-dozen cookies", "une demi-douzaine de cookies", "meia dúzia de cookies", "three pairs of cookies"}},
		{"Cookie", 11, "", []string{"once cookies", "onze cookies"}},
		{"Cookie", 24, "", []string{"two dozen cookies", "vingt-quatre cookies", "veinticuatro cookies", "vinte e quatro cookies", "dos docenas de cookies"}},
		{"Cookie", 71, "", []string{"seventy one cookies", "soixante et onze cookies", "setenta y un cookies"}},
		{"Cookie", 97, "", []string{"quatre-vingt-dix-sept cookies"}},
		{"Cookie", 105, "", []string{"a hundred and five cookies", "one hundred five cookies", "cent cinq cookies", "cento e cinco cookies"}},
		{"Cookie", 200, "", []string{"two hundred cookies", "deux cents cookies"}},
		{"Tip", 1, "2.5", []string{
			"leave a tip, 2.50 USDC max", "tip, budget 2.5", "a tip with a budget of 2,5 USDC", "tip (max. 2.5usdc)", "tip for at most 2.5 USDC",
			"tip, 2.5 USDC or less", "for up to 2.5 USDC, buy a tip", "tip, but don't spend more than 2.5 USDC", "tip up to two and a half USDC",
			"tip up to two point five", "tip jusqu'à 2,5 USDC", "tip hasta 2,5 USDC", "tip no máximo 2,5 USDC", "tip <= 2.5", "tip, spend no more than 2.5",
			"tip up to 2.5, paid in USDC", "a tip of up to USDC 2.5", "tip up to 2.5 USDC max",
		}},
		{"Tip", 1, "0.5", []string{"tip up to .5 USDC", "tip up to half a USDC", "tip up to 0,500 USDC"}},
		{"Tip", 1, "1.999999", []string{"tip under 2 USDC", "a tip for less than two USDC", "a tip if it's under 2 USDC"}},
		{"Cookie", 3, "6", []string{"3 cookies up to 2 USDC each", "three cookies, budget 6 USDC", "cookie x3, max 6 total", "3 cookies, spend at most 6 USDC", "3 cookies at 2 USDC each or less"}},
		{"Espresso (double)", 2, "", []string{"two double espressos", "2 espresso (double)", "two espressos, double"}},
		{"Espresso Tonic", 2, "", []string{"two espresso tonics"}},
		{"Module 3", 1, "", []string{"module three", "module3", "MODULE-3"}},
		{"Module 3", 3, "", []string{"3 module 3", "module 3 x3"}},
		{"7 Up", 1, "", []string{"7up", "7 up", "a can of seven up"}},
		{"7 Up", 2, "3", []string{"2 7 ups up to 3 USDC in total"}},
		{"Fish & Chips", 1, "", []string{"fish and chips"}},
		{"Pastry", 2, "", []string{"two pastries"}},
		{"Sandwich", 2, "", []string{"two sandwiches"}},
		{"Beans", 2, "", []string{"two packs of beans", "a pair of bags of beans"}},
		{"Wings (6 pieces)", 2, "", []string{"2 wings (6 pieces)", "two orders of wings"}},
		{"Wine (glass)", 2, "", []string{"two glasses of wine"}},
		{"Four Cheese Pizza", 1, "", []string{"a four cheese pizza", "Four Cheese Pizza"}},
		{"Cheese Pizza", 4, "", []string{`four "Cheese Pizza"`, "cheese pizza x4"}},
		{"Pepsi Max", 1, "2", []string{"pepsi max, max 2 USDC"}},
		{"Pepsi", 1, "2", []string{"pepsi, max 2 USDC"}},
		{"🍩 Donut", 1, "", []string{"a donut", "one 🍩 Donut"}},
		{"Soup - large", 1, "", []string{"a large soup", "soup, large"}},
		{"Pão de queijo", 2, "", []string{"dois pães de queijo"}},
		{"Gâteau", 3, "", []string{"trois gateaux"}},
		{"Eau", 1, "", []string{"une bouteille d’eau"}},
		{"Thé", 1, "", []string{"un thé"}},
		{"Limón", 2, "", []string{"dos limones"}},
		{"Rice 1.5kg", 2, "", []string{"2 rice 1.5 kg"}},
		{"Shepherd's Pie", 1, "", []string{"a shepherds pie"}},
		{"Cup of Cocoa", 1, "", []string{"a cup of cocoa", "a cup of Cocoa"}},
		{"抹茶", 2, "", []string{"抹茶 x2"}},
	} {
		for _, ask := range c.asks {
			wantPin(t, shop, ask, c.product, c.quantity, c.limit)
		}
	}
}

func TestRefusedSentences(t *testing.T) {
	for _, c := range []struct {
		field pin.Field
		note  string
		asks  []string
	}{
		{pin.FieldAsk, "negation", []string{
			"no espresso", "I don't want an espresso", "espresso, no thanks", "cancel the espresso", "espresso without sugar",
			"je ne veux pas d'espresso", "no quiero un espresso", "não quero um espresso", "tip, no, more than 2 USDC",
		}},
		{pin.FieldAsk, "question", []string{"espresso?", "is the espresso good", "should I buy an espresso", "an espresso if it is hot"}},
		{pin.FieldProduct, "more than one way", []string{"espresso, tonic", "espresso\ntonic"}},
		{pin.FieldAsk, "runs into", []string{"espresso espresso", "cookie x2 tip"}},
		{pin.FieldAsk, "choice", []string{"an espresso or a muffin", "espresso or cookie", "un espresso, o cookie"}},
		{pin.FieldAsk, "currency", []string{"espresso paid in SOL", "tip up to 2 euros", "tip up to $2", "tip max 50 cents", "tip up to two cents", "tip up to 2 USDT"}},
		{pin.FieldTable, "0 to 255", []string{"an espresso for table 256", "table 3, an espresso for table 4"}},
		{pin.FieldAsk, "thousands", []string{"tip up to 1,000 USDC"}},
		{pin.FieldAsk, "in total", []string{"two cookies up to 5 USDC", "two cookies, budget 5 each"}},
		{pin.FieldAsk, "cap", []string{
			"tip 2 USDC", "tip at least 2 USDC", "tip more than 2 USDC", "tip up to 0 USDC", "tip max 2 USDC, max 3 USDC",
			"tip up to 2 500 USDC", "tip up to 2k USDC", "tip up to 2-3 USDC", "tip up to two fifty USDC",
		}},
		{pin.FieldAsk, "did not understand", []string{"I had an espresso", "sell an espresso", "an espresso, tomorrow", "I have an espresso"}},
		{pin.FieldAsk, "could count the product", []string{"up to 3 cookies"}},
		{pin.FieldProduct, `"leave"`, []string{"leave the espresso"}},
		{pin.FieldQuantity, "", []string{
			"cookies", "bags of beans", "some cookies", "a couple of cookies", "dozens of cookies", "half a cookie", "2-3 cookies", "two three cookies",
			"two thousand cookies", "6 pieces of wings", "1,000 cookies", "1.000 cookies", "1 000 cookies", "1001 cookies", "1/2 cookie", "½ cookie", "1e3 cookies", "−2 cookies",
			"- 2 cookies", "minus two cookies", "2 cookies x3", "cookie x0", "cookie x-1", "cookie x1.5", "tip 2", "2. espresso", "twenty, one cookies",
			"a box of cookies", "a pack of pepsi", "a pair of socks", "6 wings", "once espresso", "twenty five dollar cards", "an espresso for two",
		}},
		{pin.FieldProduct, "", []string{
			"chocolate milk", "a pizza", "a soup", "wine", "a bottle of cola", "two iced espressos", "an espresso doppio", "module 30", "3 modules",
			"four cheese pizza", "four cheese pizzas", "four Cheese Pizza", "pepsi max 2 USDC", "rice 15kg", "an expresso", "espresso ❌", "a crate of pepsi", "\u202eespresso",
		}},
	} {
		for _, ask := range c.asks {
			wantRefusal(t, shop, ask, c.field, c.note)
		}
	}
}

func TestAPartIsNotTheWhole(t *testing.T) {
	deli := menuOf("Eggs (12)", "Beer (6 pack)", "Cake (whole)", "Milk (1L)", "Quiche (slice)", "Pizza", "Pizza Slice", "Chocolate", "Chocolate Bar", "Stamp")
	for field, asks := range map[pin.Field][]string{
		pin.FieldProduct: {
			"a slice of cake", "a glass of milk", "two quiches", "three slices of pizza", "a bar of chocolate", "s\u0336t\u0336a\u0336m\u0336p\u0336",
		},
		pin.FieldQuantity: {"one egg", "a beer", "seize the stamps"},
		pin.FieldAsk:      {"five cent stamps"},
	} {
		for _, ask := range asks {
			wantRefusal(t, deli, ask, field, "")
		}
	}
	for ask, product := range map[string]string{
		"eggs": "Eggs (12)", "a cake": "Cake (whole)", "a bottle of milk": "Milk (1L)", "a slice of quiche": "Quiche (slice)",
		"a pizza slice": "Pizza Slice", "a cup of chocolate": "Chocolate", "one of the stamps": "Stamp",
	} {
		wantPin(t, deli, ask, product, 1, "")
	}
}
