package pin_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/pin"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// A sentence built from an order reads back as that order, and stops being an
// order wherever one word is added that the reader has no rule for.
func TestEveryWordCounts(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	names := []string{"Espresso", "Decaf Espresso", "Espresso Tonic", "Module 3", "Module 30", "7 Up", "Café crème", "Gin and Tonic"}
	for range 1000 {
		r.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		menu, name, n := menuOf(names...), pick(r, names...), r.Uint64N(1000)+1
		limit := pin.FormatAmount(r.Uint64N(1e12)+1, 6)
		ask := pick(r, "", "please buy ", "could I get ", "je voudrais ") +
			fmt.Sprintf(pick(r, "%d %s", "%dx %s", "%d units of %s", "%[2]s x%[1]d"), n, pick(r, name, strings.ToUpper(name), strings.ToLower(name))) +
			fmt.Sprintf(pick(r, " up to %s USDC in total", ", budget %s", " (max %s total)"), limit) +
			pick(r, "", ".", ", thanks", ", paid in USDC")
		wantPin(t, menu, ask, name, n, limit)

		words := strings.Fields(ask)
		spoilt := strings.Join(slices.Insert(words, r.IntN(len(words)+1), pick(r, "not", "or", "iced", "5", "❌", "нет")), " ")
		if p, refusal := order(t, spoilt, menu); refusal == nil {
			t.Fatalf("%q pinned %d of %q", spoilt, p.Quantity, p.Product)
		}
	}
}

// Talk may go before or after any count, name or joiner. It may cost a refusal,
// and must never change the order. The menus are made of few words, so that names nest and overlap.
func TestTalkNeverChangesTheOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	const rounds = 1500
	pinned := 0
	for range rounds {
		var names []string
		for len(names) < 8 {
			name := pick(r, "", "", "", "Iced ", "Table ", "4 ", "Mac and ", "Cup of ") + pick(r, "Coffee", "Tea", "Water", "Cheese", "Mac", "Thé") +
				pick(r, "", "", "", " 2", " to go", " for Two", " Cake", " (double)", ", large")
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		menu := menuOf(names...)
		var items []pin.Item
		var units []string
		for i, at := range r.Perm(len(names))[:1+r.IntN(4)] {
			item := pin.Item{Product: names[at], Quantity: 1 + r.Uint64N(4)}
			count := pick(r, fmt.Sprint(item.Quantity), []string{1: "a", "two", "trois", "cuatro"}[item.Quantity])
			if i > 0 {
				units = append(units, pick(r, ",", "and", ", and", "&", "plus", "et", "y"))
			}
			items, units = append(items, item), append(units, count, pick(r, item.Product, strings.ToLower(item.Product)))
		}
		table := uint8(r.UintN(2) * r.UintN(256))
		if table > 0 {
			units = append(units, pick(r, ", for table", ". Mesa"), fmt.Sprint(table))
		}
		for range r.IntN(4) {
			talk := pick(r, "please", "thanks", "hi", "um", "ok", "for me", "for Alice", "for my friend", "to take away", "when you get a chance",
				"because I'm tired", "I'd like", "could I get", "s'il vous plaît", "por favor", "obrigada", "today")
			units = slices.Insert(units, pick(r, 0, len(units), r.IntN(len(units)+1)), fmt.Sprintf(pick(r, "%s", ", %s,", "%s."), talk))
		}
		ask := strings.ReplaceAll(strings.Join(units, " "), " ,", ",")
		switch got, _ := reads(t, ask, menu); got {
		case spell(items, table, math.MaxUint64):
			pinned++
		case refused:
		default:
			t.Errorf("%q on %q pinned %s", ask, names, got)
		}
	}
	if pinned < rounds/2 {
		t.Errorf("only %d of %d orders were pinned", pinned, rounds)
	}
}

// The same few letters are a count in one language and something else in the
// next. Whatever talk of its own language surrounds such a word, it keeps that language's meaning.
func TestWordsKeepTheirLanguage(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	menu := menuOf("Cookie", "Muffin", "Croissant")
	for _, language := range []struct {
		greetings, openings, endings []string
		counts                       map[string]int // zero for no order
	}{
		{
			[]string{"", "Oi, ", "Bom dia! "}, []string{"me vê", "quero", "eu queria", "pode me dar"}, []string{"", ", por favor", " pra viagem", ", obrigado"},
			map[string]int{"um dos": 1, "dois dos": 2, "três dos": 3, "três": 3, "doze": 12, "dos": 0, "doce": 0, "um doce": 0},
		},
		{
			[]string{"", "Hola, ", "Buenos días. "}, []string{"ponme", "quiero", "me gustaría"}, []string{"", ", por favor", " para llevar", ", gracias"},
			map[string]int{"dos": 2, "tres": 3, "once": 11, "doce": 12, "quince": 15, "uno de los": 1, "dos de los": 2},
		},
		{
			[]string{"", "Bonjour, ", "Salut ! "}, []string{"je prends", "je voudrais", "il me faut"}, []string{"", " svp", " à emporter", ", merci"},
			map[string]int{"un des": 1, "deux des": 2, "seize": 16, "trois bons": 3, "très bons": 0, "des": 0, "plus les": 0},
		},
		{
			[]string{"", "Hi, ", "Good morning! "}, []string{"I want", "could I get", "give me"}, []string{"", " please", " to go", ", thanks"},
			map[string]int{"um two": 2, "ten": 10, "one of the": 1, "um": 0, "once": 0, "quince": 0, "seize": 0},
		},
	} {
		for _, count := range slices.Sorted(maps.Keys(language.counts)) {
			for range 20 {
				name, want := pick(r, menu.Products...).Name, refused
				if n := language.counts[count]; n > 0 {
					want = fmt.Sprint(n, " ", name)
				}
				ask := fmt.Sprintf("%s%s %s %ss%s", pick(r, language.greetings...), pick(r, language.openings...), count, name, pick(r, language.endings...))
				wantOrder(t, menu, ask, want)
			}
		}
	}
}

// "The latte" alone is no order, and no greeting, time or exclamation makes it one. "Please" does.
func TestANameWithAnArticleNeedsWordsThatAsk(t *testing.T) {
	menu := menuOf("Espresso", "Cookie")
	for _, language := range []struct {
		thing, plea   string
		before, after []string
	}{
		{"the cookie", ", please", []string{"", "hi, ", "ok ", "and ", "wow, "}, []string{"", " today", " at table 4", ", lol"}},
		{"le cookie", " svp", []string{"", "bonjour, ", "et ", "tiens, "}, []string{"", " ce matin", " sur la table 4"}},
		{"el cookie", ", por favor", []string{"", "hola, ", "y ", "mira, "}, []string{"", " hoy", " en la mesa 4"}},
		{"o cookie", ", por favor", []string{"", "oi, ", "e ", "olha, "}, []string{"", " hoje", " da mesa 4"}},
	} {
		for _, before := range language.before {
			for _, after := range language.after {
				ask, want := before+language.thing+after, "1 Cookie"
				if strings.HasSuffix(after, "4") {
					want += " | table 4"
				}
				wantOrder(t, menu, ask, refused)
				wantOrder(t, menu, ask+language.plea, want)
			}
		}
	}
}

// Talk about a product buys nothing, whatever courtesies surround it, and the same product can be ordered.
func TestAMentionIsNoOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	menu := menuOf("Espresso", "Latte", "Cookie", "Café crème")
	for _, language := range []struct{ greetings, things, mentions, orders, endings []string }{
		{
			[]string{"", "Hi, ", "Oh, "}, []string{"the %s", "your %s", "a lovely %s"},
			[]string{"thanks for %s", "thank you, %s", "%s, I love it", "wow, %s", "%s was cold", "I had %s", "is %s good?", "would you want %s?", "Bob ordered %s"},
			[]string{"I'd like %s", "%s, please"}, []string{"", "!", ", thanks", " 😊"},
		},
		{
			[]string{"", "Bonjour, ", "Euh, "}, []string{"le %s", "votre %s", "un bon %s"},
			[]string{"merci pour %s", "merci beaucoup, %s", "c'est parfait %s", "voilà %s", "%s était froid", "acheté %s", "il a pris %s"},
			[]string{"je prends %s", "%s svp"}, []string{"", " !", ", merci", ", au revoir"},
		},
		{
			[]string{"", "Hola, ", "Pues, "}, []string{"el %s", "un buen %s"},
			[]string{"gracias por %s", "gracias, %s", "ya está %s", "qué tal %s", "compré %s", "tomó %s", "%s está frío"},
			[]string{"quiero %s", "%s, por favor"}, []string{"", "!", ", gracias", ", hasta luego"},
		},
		{
			[]string{"", "Oi, ", "Então, "}, []string{"o %s"},
			[]string{"obrigado por %s", "valeu %s", "tudo bem %s", "%s é para mim", "já pedi %s", "como está %s"},
			[]string{"quero %s", "%s, por favor"}, []string{"", "!", ", obrigada", ", tchau"},
		},
	} {
		for range 200 {
			name := pick(r, menu.Products...).Name
			say := func(sentences []string) string {
				thing := fmt.Sprintf(pick(r, language.things...), pick(r, name, strings.ToLower(name)))
				return pick(r, language.greetings...) + fmt.Sprintf(pick(r, sentences...), thing) + pick(r, language.endings...)
			}
			wantOrder(t, menu, say(language.mentions), refused)
			wantOrder(t, menu, say(language.orders), "1 "+name)
		}
	}
}

func TestAmountsRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		raw, decimals := r.Uint64()>>r.UintN(64), uint8(r.UintN(256)>>r.UintN(6))
		s := pin.FormatAmount(raw, decimals)
		if got, err := pin.ParseAmount(s, decimals); err != nil || got != raw {
			t.Fatalf("%d at %d decimals is %q, which reads as %d, %v", raw, decimals, s, got, err)
		}
	}
}

func FuzzNew(f *testing.F) {
	f.Add("two bags of beans, up to 2,5 USDC each", "Beans", "Beans (decaf)")
	f.Add("could I get a 7 up?", "7 Up", "")
	f.Add("quatre-vingt-un \"Latte \" x-2", "Latte ", "L\u0430tte\u200b")
	f.Add("a glass of wine", "🍷 Wine [glass", "(Wine), #1\xff")
	f.Add("Hi! Table 4: two fish and chips, a tea for Zed and another tea, it's been a long day", "Fish and Chips", "Tea")
	f.Add("an expresso and 2 cokies?", "Cookie", "Expressos")
	f.Add("an expresso", "Expresso\xff", "Tea")
	f.Fuzz(func(t *testing.T, ask, first, second string) {
		menu := menuOf(first, second, "Espresso")
		p, refusal := order(t, ask, menu)
		if refusal != nil {
			if shown := refusal.Error() + refusal.Note; strings.ContainsAny(shown, "\x1b\r\n\u202e") {
				t.Fatalf("the refusal is unsafe to print: %q", shown)
			}
			if len(refusal.Suggestions) > 3 || slices.ContainsFunc(refusal.Suggestions, func(name string) bool { _, ok := menu.Product(name); return !ok }) {
				t.Fatalf("suggested %q", refusal.Suggestions)
			}
			if _, again := order(t, refusal.Try, menu); refusal.Try != "" && again != nil {
				t.Fatalf("offered %q, which is refused: %v", refusal.Try, again)
			}
		} else if listed, err := pin.New(pin.Request{Items: pin.ItemsOf(p.Lines()...)}, menu); err != nil || !slices.Equal(listed.Lines(), p.Lines()) {
			t.Fatalf("pinned %+v, which as items gives %+v, %v", p, listed, err)
		}
		// The merchant chooses the menu's order, so it must decide nothing.
		slices.Reverse(menu.Products)
		if reversed, _ := order(t, ask, menu); reversed != p {
			t.Fatalf("pinned %+v, but %+v from the reversed menu", p, reversed)
		}
		if capped, _ := pin.New(pin.Request{Ask: ask, BudgetRaw: 7}, menu); capped.BudgetRaw != min(p.BudgetRaw, 7) {
			t.Fatalf("a budget of 7 became %d", capped.BudgetRaw)
		}
	})
}
