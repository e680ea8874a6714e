"""The commonest words of unsupported languages in Latin script, less those that English has too."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# By language code. A supported language's own list takes the place of the one here.
_LISTS = {
    "fr": """le la les un une des du de et est je tu il elle nous vous ils ne pas que qui quoi ce cette ça
        dans avec sur mais ou où suis es êtes sont ai avez mon ma mes votre ton très bien oui non merci
        bonjour salut bonsoir pourquoi quel quelle c'est j'ai j'aime n'est qu'est s'il au aux en moi toi va
        vas allez fait faire peux veux aussi beaucoup tout aujourd'hui j'habite habites voudrais se te""",
    "de": """der das ein eine einen und ist ich du er sie es wir ihr nicht kein keine mit von zu auf für aus
        bei wie wo wer warum bist sind habe hast haben mein meine dein deine mir dir mich dich sehr ja nein
        danke bitte guten geht auch aber oder noch nur schon kann kannst möchte heute den dem im gibt wohne
        wohnst gerne mag magst heißt sich wird werden etwas nichts morgen""",
    "es": """el la los las un una de del y es yo tú tu usted que qué cómo como dónde donde por para con pero
        muy bien sí si gracias hola buenos buenas días estoy estás estas está esta eres soy tengo tienes mi
        su te se lo en al gusta quiero puedo puedes cuál cual quién también más mucho hoy vivo vives nada
        eso tal""",
    "pt": """o os um uma de da dos das e é eu você voce ele ela não nao que como onde por para com mas muito
        bem sim obrigado obrigada olá oi bom boa dia estou está sou tenho tem meu minha seu sua em na gosto
        gosta quero posso pode qual quem também mais hoje tudo isso vai se""",
    "it": """il lo la gli le un una di del della e è io tu lui lei non che cosa perché per con ma molto bene
        sì grazie buongiorno buonasera sono sei sto stai ho hai mio mia tuo tua mi ti si piace voglio posso
        puoi qual quale chi anche più oggi tutto questo nel alla sta da""",
    "nl": """de het een en ik je jij hij zij wij niet geen van op voor bij hoe wat waar wie waarom zijn heb
        hebt heeft mijn jouw mij goed ja nee dank bedankt gaat ook maar nog kan kun wil vandaag dat er naar
        te""",
    # Swedish, Danish and Norwegian
    "sv": """och og är er jag jeg du han hon hun vi inte ikke det den ett en att på til för av hur hvordan
        vad hvad hva hvor varför har mitt mig meg dig deg bra ja nej nei tak takk hej hei också også kan
        som""",
    # Polish, Czech and their neighbours
    "pl": """nie ne tak jest je się se na że czy jak co gdzie kde jestem jsem jesteś jsi masz máš mam mám
        dobrze dobře dziękuję děkuji cześć ahoj dzień dobry bardzo ale dla mnie kako sam što hvala dobro
        nije""",
    "tr": """bir ve bu ne sen benim senin için ile değil evet hayır merhaba nasıl nasılsın iyi iyiyim çok
        yok mi mı misin musun teşekkürler teşekkür ederim nerede neden nedir da de ama gibi daha""",
    # Indonesian and Malay
    "id": """yang di ini itu saya aku kamu anda tidak apa kabar baik dengan untuk dari ke ada adalah bisa
        akan sudah terima kasih selamat pagi bagaimana siapa mana suka mau juga saja""",
    "fi": """ja ei että minä sinä olen olet mitä mikä missä miten kuuluu kiitos hyvää hyvä kyllä mutta
        onko""",
    "tl": """ang ng mga sa ako ikaw ka ko mo hindi oo po ano kumusta salamat naman lang ito na ba""",
    "sw": """na ya wa kwa ni habari asante sana nini wewe mimi hapana ndiyo jambo nzuri gani yako""",
}
OTHER_LANGUAGES = {code: words(text) for code, text in _LISTS.items()}
