package doctor

import (
	"strings"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
)

// checkRules holds a live store to the rules by which `store publish` holds a file.
func (c StoreChecker) checkRules(s *subject) {
	file := config.StoreFile{Name: s.store.Name}
	for _, p := range s.store.Products {
		file.Products = append(file.Products, config.StoreProduct{Name: p.Name, PriceRaw: p.Price})
	}
	tidy, err := file.Publishable()
	if broken, ok := err.(interface{ Unwrap() []error }); ok {
		for _, rule := range broken.Unwrap() {
			s.fail(CheckRules, c.republish("correct it"), "%v", rule)
		}
	}
	for i, p := range file.Products {
		if typed := tidy.Products[i].Name; p.Name != typed {
			s.fail(CheckRules, "run "+c.command("store publish")+", which tidies it", "%s is not as a buyer types it, %s", text.Quote(p.Name), text.Quote(typed))
		}
	}
	for _, pair := range file.Clashes() {
		s.fail(CheckRules, c.republish("rename one"), "Gecko takes %s for %s, since it ignores letter case", text.Quote(pair[1]), text.Quote(pair[0]))
	}

	remedy := c.republish(`set "telegram_channel" to @ and the channel's name`)
	if s.Store == program.ClassStoreName && s.Authority == program.ClassAuthority {
		remedy = "none for you: this is the class's practice store, and only its owner can set a channel; buying there works without one"
	}
	switch name, marked := strings.CutPrefix(s.store.Channel, "@"); {
	case strings.TrimSpace(name) == "":
		s.fail(CheckChannel, remedy, "it names no Telegram channel, so nobody hears of an order")
	case !marked:
		s.fail(CheckChannel, remedy, "its Telegram channel %s lacks the @, so nobody hears of an order", text.Quote(s.store.Channel))
	case strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "":
		s.fail(CheckChannel, remedy, "no Telegram channel can be named %s, so nobody hears of an order", text.Quote(s.store.Channel))
	}
}
