package pin

// The reader's whole vocabulary, folded, in the notation of cursor.take. Each
// list runs English, French, Spanish, Portuguese.

const (
	verbs   = "buy|get|order|purchase|grab|bring|give|fetch|send|have|take"
	verbos  = "comprar|pedir|tomar|encomendar"
	verbes  = "acheter|commander|prendre|avoir"
	of      = "of|de|du|del|do|da"
	the     = "the|your|le|la|les|el|los|las|o|os|as"
	tokens  = "usdc|token|tokens"
	linking = "for|at|of|with|and|but|pour|avec|mais|por|con|pero|com|mas"
)

// courtesies may stand before or after the order.
var courtesies = []string{
	"hi|hello|hey there?", "good morning|afternoon|evening", "ok|okay|yes|cheers|kindly|just|only",
	"many? thanks|thx a? lot?", "thank you very|so? much?", "for me|us", "right? now",
	"bonjour|bonsoir|salut|oui|juste", "merci beaucoup|bien?", "pour moi|nous",
	"hola", "buenos dias", "buenas tardes|noches?", "muchas? gracias", "para mi|mim",
	"ola|oi", "bom dia", "boa tarde|noite", "muito? obrigado|obrigada",
}

// pleas and politeQuestions make an order of a sentence with a question mark.
var (
	pleas = []string{"please|pls|plz", "if you please", "sil vous|te plait", "svp|stp", "por favor|gentileza", "porfa", "se? faz favor"}

	politeQuestions = []string{
		"can|could|may i|we please|just? " + verbs,
		"can|could|would|will you please|kindly|just? " + verbs + " me|us?",
		"puis|pourrais je " + verbes, "est ce que je peux|pourrais " + verbes, "je peux " + verbes,
		"me pones|pone|das|da|traes|trae", "puedo|podria|posso " + verbos,
		"me? puedes|puede|podrias|pode|podia|poderia me? dar|darme|traer|traerme|trazer|comprar",
	}
)

// openings may stand before the order only.
var openings = []string{
	"go? ahead? and? " + verbs + " me|us?", "pay for", "leave a", "lets " + verbs, "let me|us " + verbs, "gimme",
	"i|we just? want|need", "i|we just? want|need you? to " + verbs + " me|us?", "i|we wanna " + verbs,
	"id|wed like|love", "id|wed like|love you? to " + verbs + " me|us?",
	"i|we would like|love", "i|we would like|love you? to " + verbs + " me|us?",
	"ill|well " + verbs, "i|we will " + verbs,
	"je veux|voudrais|prends|prendrai|souhaite|vais " + verbes + "?", "jaimerais " + verbes + "?",
	"achete|achetez|acheter|commande|commandez|donne|donnez moi|nous?",
	"yo|eu? quiero|quisiera|queria|necesito|quero|vou " + verbos + "?", "me gustaria " + verbos + "?",
	"dame|deme|ponme|traeme|comprame|compra|compre|comprar|pide",
	"eu? gostaria|preciso de " + verbos + "?", "me ve",
}

var payments = []string{"and? to? be? paid|pay|paying|payable? in|with|using " + tokens, "paye|payes|payer|pagado|pagar|pago? en|em|avec|con|com " + tokens}

// Containers hold one unit of a product. Servings are whatever the menu says
// that they are, and packs usually hold several.
const (
	containers = "bag|bottle|cup|glass|mug|can|jar|pot|bowl|plate|slice|piece|scoop|shot|pint|bar|loaf|" +
		"sac|sachet|bouteille|tasse|verre|canette|tranche|part|" +
		"bolsa|botella|taza|vaso|copa|lata|saco|garrafa|xicara|chavena|copo|fatia|" + servings + "|" + packs
	servings = "serving|portion|order|unit|copy|exemplaire|porcion|unidad|copia|unidade"
	packs    = "box|pack|packet|carton|boite|paquet|caja|paquete|caixa|pacote"
	shots    = "single|double|triple"
	// A helping is cut or poured from something that is also sold in bulk.
	helpings  = "slice|piece|tranche|part|fatia|scoop|shot|glass|cup|mug|verre|tasse|vaso|copa|taza|copo|xicara|chavena"
	bulk      = "whole|entier|entiere|entero|entera|inteiro|inteira|l|litre|liter|litro|gallon|kg|jug|pitcher|carafe"
	fractions = "slice|tranche|fatia|half|quarter"
)

// The parts of a cap.
var (
	// A budget is for the whole order, whatever the quantity.
	budgets = []string{
		"on? a|my|the|un|um? total|max|maximum? budget|presupuesto|orcamento of|is|de?",
		"a|the? total of?",
	}
	spending   = []string{"i? can? only? spend|spending|pay|paying|costing", "if it? its|is|costs", "as long as it? its|is|costs", "keep it"}
	inclusives = []string{
		"up to a? maximum|max? of?", "at the? most", "a|my? max|maximum|limit|cap price? of|is?", "capped at", "within",
		"no|not more|higher than", "not|nothing over|above|exceeding", "not to exceed", "without exceeding",
		"dont|never spend|pay more than", "do not spend|pay more than", "without spending|paying more than",
		"dont go|spend|pay? over|above|exceed", "do not go|spend|pay? over|above|exceed", "< =", "≤",
		"jusqua", "au plus|maximum", "pas plus de", "hasta", "como|un|no? maximo de?", "no mas de", "ate", "nao mais de|que",
	}
	exclusives = []string{"under|below|<", "less|cheaper than", "moins|menos de"}
	afterwards = []string{"max|maximum|tops|budget|limit", "at the? most", "or less|under", "au plus|maximum", "como|no? maximo", "ou|o moins|menos"}
	perUnit    = []string{"each|apiece", "for? each one?", "a piece", "per unit|item|piece|cup|bag|bottle", "chacun|chacune", "cada uno|una|um|uma?", "por unidad|unidade"}
	inTotal    = []string{"in|au|en|no|em? total", "altogether|overall|combined", "in all", "all in|together", "for all|both|everything", "en tout", "ao todo"}
)

// Words that are never accepted, and only choose a refusal's explanation.
const (
	negations = "no|not|dont|doesnt|never|without|except|but|cancel|stop|skip|avoid|neither|nor|cant|cannot|wont|instead|refund|" +
		"ne|pas|non|sans|sauf|jamais|sin|nunca|excepto|nao|sem|exceto"
	questions  = "how|what|whats|which|why|when|where|is|are|does|should|if|unless|maybe|combien|si|cuanto|quanto"
	choices    = "or|either|ou"
	vagueness  = "few|couple|some|several|many|lot|lots|all|every|about|around|half|dozens|hundreds|thousand|million|billion|mille|mil|minus|negative|-|½|quelques|plusieurs|des|unos|unas|varios|algunos|uns|umas|alguns"
	currencies = "$|€|£|¥|usd|usdt|eur|eurc|gbp|brl|sol|btc|eth|dai|pyusd|bonk|lamports|dollar|dollars|bucks|cent|cents|euro|euros|pounds|pesos|reais|dolares|bitcoin|cash"
)
