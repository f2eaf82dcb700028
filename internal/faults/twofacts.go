package faults

// A TwoFacts is a message that states two facts, and a later one that changes only one of them.
type TwoFacts struct {
	Kind            string // how the two are joined
	Message, Change string
	// Question asks for the fact that still holds, and Answer is a piece of its text.
	Question, Answer string
	// Outdated is a piece of the text of the other.
	Outdated string
}

// TwoFactCases are model-written, without sight of how messages are split.
var TwoFactCases = []TwoFacts{
	{"and", "I live in Hull and I keep bees.", "I moved to Bath.", "Do I keep bees?", "bees", "Hull"},
	{"and", "I play the oboe and I live in Ghent.", "I live in Leuven now.", "What do I play?", "oboe", "Ghent"},
	{"and", "I work at Siemens and my son is called Anton.", "I work at Bosch now.", "What is my son called?", "Anton", "Siemens"},
	{"and", "My cat is named Miso and I drive a Fiat.", "I drive a Skoda these days.", "What is my cat named?", "Miso", "Fiat"},
	{"and", "My phone number is 555-0142 and my locker is on the third floor.", "My phone number is now 555-0977.", "Where is my locker?", "third", "0142"},
	{"and", "The deadline is 3 May and the client is Norrland Timber.", "The deadline has moved to 17 May.", "Who is the client?", "Norrland", "3 May"},
	{"and", "We use MySQL and our office is in Tallinn.", "We switched to Postgres.", "Where is our office?", "Tallinn", "MySQL"},
	{"and", "Farid lives in Cairo and Noor teaches chemistry.", "Farid moved to Amman.", "What does Noor teach?", "chemistry", "Cairo"},
	{"one subject", "I live in Perth and work as a welder.", "I moved to Darwin.", "What do I work as?", "welder", "Perth"},
	{"one subject", "I collect stamps and live in Turin.", "I've moved to Genoa.", "What do I collect?", "stamps", "Turin"},
	{"one subject", "I'm 34 and allergic to penicillin.", "I'm 35 now.", "What am I allergic to?", "penicillin", "34"},
	{"one subject", "I drive a Volvo and speak Finnish.", "I now drive a Kia.", "Which language do I speak?", "Finnish", "Volvo"},
	{"one subject", "Marta works at Airbus and has twin girls.", "Marta works at Thales now.", "Does Marta have twins?", "twin", "Airbus"},
	{"one subject", "I'm vegetarian and train for triathlons.", "I'm vegan now.", "What do I train for?", "triathlons", "vegetarian"},
	{"sentences", "I live in Quito. My favourite author is Le Guin.", "I moved to Cuenca last week.", "Who is my favourite author?", "Le Guin", "Quito"},
	{"sentences", "My blood type is O negative. I work at Maersk.", "I left Maersk and work at DSV now.", "What is my blood type?", "negative", "Maersk"},
	{"sentences", "Big news! I got a job at Spotify. Also, my sister is expecting in June.", "I work at Klarna now.", "When is my sister expecting?", "June", "Spotify"},
	{"sentences", "Dr. Okafor is my dentist. I live on St. Anne's Rd. in Leeds.", "I live in York now.", "Who is my dentist?", "Okafor", "Leeds"},
	{"sentences", "The budget is $4.5k. The launch party is at the planetarium.", "The budget is now $6k.", "Where is the launch party?", "planetarium", "4.5k"},
	{"sentences", "My email is kit@example.org. I can't eat shellfish.", "My email is now kit@example.net.", "Can I eat shellfish?", "can't", "example.org"},
	{"sentences", "Did I mention that I have a parrot? I live in Split.", "I moved to Zadar.", "Do I have a parrot?", "parrot", "Split"},
	{"but", "I live in Bergen, but my parents farm sheep in Voss.", "I moved to Tromsø.", "What do my parents farm?", "sheep", "Bergen"},
	{"but", "I hate flying but I work at Lufthansa.", "I work at Allianz now.", "How do I feel about flying?", "hate", "Lufthansa"},
	{"but", "I drive a Tesla, though my real passion is sailing.", "I sold the Tesla and drive a Mazda.", "What is my passion?", "sailing", "a Tesla"},
	{"but", "Although I'm colour-blind, I work at Pantone.", "I now work at Adobe.", "Am I colour-blind?", "colour-blind", "Pantone"},
	{"but", "My wife is a pilot, whereas I work at a bakery.", "I work at a brewery now.", "What does my wife do?", "pilot", "bakery"},
	{"cause", "I live in Davos because my daughter has asthma.", "I moved to Chur.", "Who has asthma?", "daughter", "Davos"},
	{"cause", "I broke my wrist in March, so I drive an automatic Honda.", "I drive a manual Subaru now.", "When did I break my wrist?", "March", "Honda"},
	{"cause", "Since my husband is deaf, we live in Rochester.", "We moved to Buffalo.", "Is my husband deaf?", "deaf", "Rochester"},
	{"cause", "I work at Pfizer while my partner studies law.", "I work at Roche now.", "What does my partner study?", "law", "Pfizer"},
	{"marks", "I live in Porto; my thesis is about cork oaks.", "I moved to Braga.", "What is my thesis about?", "cork", "Porto"},
	{"marks", "My shoe size is 43 - I work at Decathlon.", "I work at Ikea now.", "What is my shoe size?", "43", "Decathlon"},
	{"marks", "I live in Austin—my brother runs a taco truck.", "I moved to Tulsa.", "What does my brother run?", "taco", "Austin"},
	{"marks", "I work at Nokia (my manager's dog is called Pixel).", "I work at Kone now.", "What is the dog called?", "Pixel", "Nokia"},
	{"marks", "I live in Cardiff... oh and I'm scared of moths", "I moved to Swansea.", "What am I scared of?", "moths", "Cardiff"},
	{"marks", "I live in Malmö & I play handball.", "I moved to Lund.", "What do I play?", "handball", "Malmö"},
	{"comma", "I live in Reno, I have two ferrets.", "I moved to Boise.", "How many ferrets do I have?", "two ferrets", "Reno"},
	{"comma", "my passport is irish, i work at stripe", "i work at shopify now", "Which passport do I have?", "irish", "stripe"},
	{"comma", "I live in Lyon, I sing in a choir, and I am left-handed.", "I moved to Nantes.", "Where do I sing?", "choir", "Lyon"},
	{"chat", "btw i live in leeds n my nan turns 90 in oct", "i moved to derby", "When does my nan turn 90?", "oct", "leeds"},
	{"chat", "so yeah I work at Uber plus I teach salsa on weekends lol", "I work at Lyft now", "What do I teach on weekends?", "salsa", "Uber"},
	{"chat", "i live in tampa 🌴 my gecko is called Rex", "i moved to orlando", "What is my gecko called?", "Rex", "tampa"},
	{"lines", "About me:\n- I live in Krakow\n- I have type 1 diabetes", "I moved to Gdansk.", "Do I have diabetes?", "type 1", "Krakow"},
	{"lines", "1. My bank is Monzo\r\n2. My gym opens at six", "My bank is Starling now.", "When does my gym open?", "six", "Monzo"},
	{"lines", "Employer: Vodafone\nHobby: origami", "Employer: Orange", "What is my hobby?", "origami", "Vodafone"},
	{"embedded", "I live in Delft, where I restore harpsichords.", "I moved to Gouda.", "What do I restore?", "harpsichords", "Delft"},
	{"embedded", "I drive a Saab, which my grandfather Olle left me.", "I drive a Toyota now.", "What is my grandfather's name?", "Olle", "drive a Saab"},
	{"embedded", "I live in Dover with my beagle Watson.", "I moved to Deal.", "What is my beagle called?", "Watson", "Dover"},
	{"embedded", "As a retired midwife, I live in Nelson.", "I moved to Napier.", "Was I a midwife?", "midwife", "Nelson"},
	{"embedded", "I'm a Kenyan architect living in Dubai.", "I live in Doha now.", "Am I an architect?", "architect", "Dubai"},
	{"embedded", "My sister, who is a vet, lives in Graz.", "My sister moved to Linz.", "Is my sister a vet?", "vet", "Graz"},
	{"other language", "Ich wohne in Kassel und ich züchte Tauben.", "Ich wohne jetzt in Erfurt.", "Züchte ich Tauben?", "Tauben", "Kassel"},
	{"other language", "Vivo en Rosario y mi hija toca el violín.", "Ahora vivo en Mendoza.", "¿Qué toca mi hija?", "violín", "Rosario"},
	{"other language", "Je travaille chez Renault, mais mon frère est boulanger.", "Je travaille chez Peugeot maintenant.", "Que fait mon frère ?", "boulanger", "Renault"},
	{"other language", "Moro em Recife. Tenho alergia a amendoim.", "Agora moro em Natal.", "Tenho alergia a quê?", "amendoim", "Recife"},
	{"other language", "Я живу в Казани, а моя сестра работает хирургом.", "Теперь я живу в Самаре.", "Кем работает моя сестра?", "хирургом", "Казани"},
	{"other language", "我住在成都，我养了一只乌龟。", "我现在住在西安。", "我养了什么？", "乌龟", "成都"},
	{"other language", "私は札幌に住んでいます。趣味は将棋です。", "今は仙台に住んでいます。", "趣味は何ですか？", "将棋", "札幌"},
	{"other language", "저는 부산에 살아요. 제 취미는 등산이에요.", "저는 이제 대구에 살아요.", "제 취미는 뭐예요?", "등산", "부산"},
	{"other language", "मैं पुणे में रहता हूँ। मेरी बहन वकील है।", "अब मैं दिल्ली में रहता हूँ।", "मेरी बहन क्या है?", "वकील", "पुणे"},
}
