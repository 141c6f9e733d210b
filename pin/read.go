package pin

import (
	"math"
	"strings"
)

type order struct {
	product          Product
	quantity, capRaw uint64
}

func read(ask string, menu Menu) (order, *Refusal) {
	var names []string
	for _, p := range menu.Products {
		names = append(names, p.Name)
		short, _, _ := strings.Cut(p.Name, " (")
		for count, n := range map[string]uint64{"": 1, "a ": 1, "an ": 1, "one ": 1, "two ": 2, "two bags of ": 2, "three ": 3} {
			for _, name := range []string{p.Name, short, short + "s"} {
				if strings.EqualFold(ask, count+name) {
					return order{p, n, math.MaxUint64}, nil
				}
			}
		}
	}
	return order{}, refuse(FieldProduct, Name(ask), Names(names), "name one product from the menu")
}
