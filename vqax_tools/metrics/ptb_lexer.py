"""The rules behind `ptb.tokenize`. At each place the longest match wins, and the first among equals.

A rule's context, in the group `after`, counts towards its length but is not consumed.
"""
# ruff: noqa: E501  (a rule is easiest to read on one line)

import re
from collections.abc import Callable, Iterator
from functools import cache

_MARKS = "\xad\u02c2-\u02c5\u02d2-\u02df\u02e5-\u037d\u0483-\u0487\u0591-\u05bd\u064b-\u065e\u0900-\u0903\u093c-\u094e"
_MARKS += "\u0981-\u0983\u09bc-\u09cd\u0bbe-\u0bcd\u0e30-\u0e3a\u0e47-\u0e4e"
_NOT_DIGITS = "\xb2\xb3\xb9\xbc-\xbe\u2070\u2074-\u2089\u2150-\u2182\u2460-\u2bff\U00010000-\U0010ffff"
_LETTER = rf"[^\W\d_{_NOT_DIGITS}]"
_ALNUM = rf"[^\W_{_NOT_DIGITS}]"
_ACCENTED = rf"(?:[{_MARKS}]|&[aeiouAEIOU](?:acute|grave|uml);)"
_WORD_PART = rf"(?:{_LETTER}|{_ACCENTED})(?:{_ALNUM}|{_ACCENTED})*"
_WORD = rf"{_WORD_PART}(?:[.!?]{_WORD_PART})*"
_APOSTROPHE = "(?:['\x92\u2019]|&apos;)"
_ANY_APOSTROPHE = "(?:['`\x91\x92\u2018\u2019\u201b]|&apos;)"
_CLITIC = rf"{_APOSTROPHE}(?i:[msd]|re|ve|ll)"
_NEGATION = rf"[nN]{_ANY_APOSTROPHE}[tT]"
_ELIDED = rf"(?:[dDoOlL]{_ANY_APOSTROPHE}{_ALNUM})?{_ALNUM}+"
_COMPOUND = rf"{_ELIDED}(?:[-_\u058a\u2010\u2011]{_ELIDED})*"
_ACRONYM = r"(?:(?i:(?:canada|sino|korean|eu|japan|non)-u\.s)|[A-Za-z](?:\.[A-Za-z])+)"
_HYPHENATED = rf"[A-Za-z0-9][A-Za-z0-9.,\xad]*(?:-(?:{_ACRONYM}\.|[A-Za-z0-9\xad]+))+"
_FIRM = r"[A-Z]+(?:(?:&amp;|[+&])[A-Z]+)+"
_SLASHED_PART = r"[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}"
_URL_PATH = r'[^ "<>|()]+[^ "<>|.!?(){},-]'
_TAG_NAME = r"[A-Za-z][A-Za-z0-9_:.-]*"
_TAG = rf"""<(?:[!?][A-Za-z-][^>]*|{_TAG_NAME}(?: +{_TAG_NAME}(?: *= *(?:'[^']*'|"[^"]*"))?)* */?|/{_TAG_NAME}) *>"""
_MAY_END_SENTENCE = (
    "(?:(?i:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thu|thurs|fri|ala|ariz|calif|colo|conn|ct|dak|fla"
    "|ga|ind|kans?|ky|md|mich|minn|mo|mont|neb|nev|okla|penn|tenn|va|vt|wisc?|wyo|inc|cos?|corp|ltd|plc|rt|bancorp|bhd"
    r"|assn|univ|intl|sys|tel|est|ext|sq|jr|sr|bros|ed\.d|ph\.d|blvd|rd|esq|etc|al|seq|bldg)|(?i:pp?t)[ye][sS]?"
    "|(?=[A-Z])(?i:az|ark|del|ill|la|mass|miss|ore|pa|tex|wash))"
)
_TITLES = (
    "(?i:mr|mrs|ms|drs?|profs?|sens?|reps?|attys?|lt|col|gen|messrs|govs?|adm|rev|maj|sgt|cpl|pvt|capt|ste?|ave|pres"
    "|lieut|hon|brig|co?mdr|pfc|spc|supts?|det|mt|ft|adj|adv|asst|assoc|ens|insp|mlle|mme|msgr|sfc|vs|alex|wm|jos|cie"
    "|cf|treas|ph|invt|elec|natl|dept|m(?-i:[ft])g)"
)
_SENTENCE_OPENERS = (
    "(?=[A-Z])(?i:about|according|additionally|after|an|a|as|at|but|earlier|he|her|here|however|if|in|it|last|many|more"
    r"|mr\.|ms\.|now|once|one|other|our|she|since|so|some|such|that|the|their|then|there|these|they|this|we|when|while"
    "|what|yet|you)"
)
_EXTENSIONS = (
    "bat|bmp|c|class|cgi|cpp|dll|doc|docx|exe|gif|gz|h|htm|html|jar|java|jpeg|jpg|mov|mp3|pdf|php|pl|png|ppt|ps|py|sql"
    "|tar|txt|wav|x|xml|zip"
)
_SYMBOLS = (
    r"+%&~^|\\/=<>\xa1\xa5-\xa9\xac\xae-\xba\xbf\xd7\xf7\u037e\u0387\u0589\u05be\u060c\u061b\u061f\u06d4\u0964\u0965"
    r"\u0e3f\u2016\u2017\u2020-\u2023\u2030-\u2038\u203b\u203e-\u2042\u2044\u207a-\u207f\u208a-\u208e\u20a4\u2100-\u214f"
    r"\u2153-\u215e\u2190-\u2bff\u3001\u3002\u3012\u30fb\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"
    r"\uffe0\uffe1\uffe5\uffe6"
)

_QUOTES = {"`": "\x91\u2018\u201b\u2039", "'": "\x92\u2019\u203a", "``": "\x93\u201c\xab", "''": "\x94\u201d\xbb"}
_SPELLINGS = {
    "(": "-lrb-",
    ")": "-rrb-",
    "[": "-lsb-",
    "]": "-rsb-",
    "{": "-lcb-",
    "}": "-rcb-",
    "\xa2": "cents",
    "\xa3": "#",
    "\x80": "$",
    "\xa4": "$",
    "\u20a0": "$",
    "\u20ac": "$",
    "\xbc": "1/4",
    "\xbd": "1/2",
    "\xbe": "3/4",
    "\u2153": "1/3",
    "\u2154": "2/3",
    "&lt;": "<",
    "&gt;": ">",
}
_QUOTE_TABLE = {ord(mark): plain for plain, marks in _QUOTES.items() for mark in marks}


def _plain_quotes(token: str) -> str:
    return token.replace("&apos;", "'").translate(_QUOTE_TABLE)


def _no_soft_hyphens(token: str) -> str:
    return token.replace("\xad", "")


def _ampersand(token: str) -> str:
    return re.sub("(?i)&amp;", "&", token)


def _as_one_token(token: str) -> str:
    return token.replace(" ", "\xa0").replace("(", "-lrb-").replace(")", "-rrb-")


def _drop(token: str) -> str:
    return ""


# Each rule has a cue, a pattern that the piece must contain, so that most rules are never even compiled.
_RULES: list[tuple[str, str, Callable[[str], str]]] = [
    ("[+#]", r"(?i:c\+\+|[cf]#)", str),
    ("(?i)nn|tt|mm", r"(?i:can(?=not)|gon(?=na)|wan(?=na)|got(?=ta)|lem(?=me)|gim(?=me))(?P<after>(?i:not|na|ta|me))", str),
    ("'[tT]", r"'[tT](?P<after>(?i:was|is))", str),
    ("<", _TAG, lambda tag: tag.replace(" ", "\xa0")),
    ("&", r"(?i:&(?:md|mdash|ndash|nbsp|quot);)", _drop),
    ("&", r"(?i:&amp;|&(?:ht|tl|ur|lr|qc|ql|qr|odq|cdq|#[0-9]+);)", _ampersand),
    (_APOSTROPHE, rf"{_WORD}(?P<after>{_CLITIC})", _no_soft_hyphens),
    (_ANY_APOSTROPHE, rf"[A-Za-z\xad]*[A-MO-Za-mo-z]\xad*(?P<after>{_NEGATION})", _no_soft_hyphens),
    ("", _WORD, _no_soft_hyphens),
    (_APOSTROPHE, rf"(?i:{_APOSTROPHE}(?:n{_APOSTROPHE}?|em|[2-9]0s|till?|cause)|(?:[ldj]|dunkin|somethin|ol){_APOSTROPHE})", str),
    (_ANY_APOSTROPHE, rf"[A-HJ-XZn]{_ANY_APOSTROPHE}{_LETTER}{{2,}}|(?i:o{_ANY_APOSTROPHE}o)", str),
    (_ANY_APOSTROPHE, rf"{_LETTER}+[aeiouyAEIOUY]{_ANY_APOSTROPHE}[aeiouA-Z]{_LETTER}*", str),
    ("'", r"(?i:cont'd\.|nor'easter|c'mon|e'er|s'mores|ev'ry|li'l|nat'l)", str),
    (_APOSTROPHE, rf"[yY]{_APOSTROPHE}(?P<after>{_LETTER})", str),
    ("://", r'(?i:https?)://[^ "<>|(){}]+[^ "<>|.!?(){},-]', str),
    (r"(?i)www\.", rf'(?i:www)\.(?:[^ "<>|.!?(){{}},]+\.)+[a-zA-Z]{{2,4}}(?:/{_URL_PATH})?', str),
    (r"(?i)\.[cnoe]", rf"""(?:[^ \t"`'<>|.!?(){{}},-_$]+\.)+(?i:com|net|org|edu)(?:/{_URL_PATH})?""", str),
    ("@", r'(?:&lt;|<)?[a-zA-Z0-9][^\s"<>|(){}]*@(?:[^\s"<>|(){}.]+\.)*[^\s"<>|(){}.]+>?', str),
    ("[@#]", rf"@[a-zA-Z_][a-zA-Z_0-9]*|#(?:{_LETTER}|{_ACCENTED})+", str),
    (_APOSTROPHE, rf"{_CLITIC}(?P<after>[^A-Za-z])", _plain_quotes),
    (_ANY_APOSTROPHE, rf"{_NEGATION}(?P<after>[^A-Za-z])", _plain_quotes),
    (r"\d", r"\d{1,2}[-/]\d{1,2}[-/]\d{2,4}", str),
    (r"\d", r"[-+]?(?:\d*(?:[.:,\xad\u066b\u066c]\d+)+|\d+)", _no_soft_hyphens),
    (r"[^\0-~]", "[\u207a\u207b\u208a\u208b]?(?:[\u2070\xb9\xb2\xb3\u2074-\u2079]+|[\u2080-\u2089]+)", str),
    (r"\d", r"(?:\d{1,4}[- \xa0])?\d{1,4}(?:\\?/|\u2044)\d{1,4}", _as_one_token),
    (r"[-&'\u2019]", rf"(?i:-[lr][rcs]b-|pro-|anti-|s&p-500|s&ls|cap{_APOSTROPHE}n|c{_APOSTROPHE}est)", str),
    ("/", rf"{_SLASHED_PART}(?:\\?/{_SLASHED_PART}){{1,2}}", str),
    (r"\$", r"[A-Z]*\$", str),
    (r"\.\s", rf"[A-Za-z](?P<after>\.\s+(?:{_SENTENCE_OPENERS}|{_TAG})\s)", str),
    (r"\.\s?\d", r"(?i:ca|figs?|prop|nos?|art|bldg|pp|op)\.(?P<after>\s?\d)", str),
    (r"\.", rf"{_MAY_END_SENTENCE}\.(?P<after>..)", str),
    (r"\.", rf"(?:{_ACRONYM}|{_TITLES}|[A-Za-z])\.", str),
    (r"\..", rf"{_ACRONYM}(?P<after>\s)", str),
    (_APOSTROPHE, rf"{_APOSTROPHE}[0-9][0-9](?P<after>\s)", str),
    (r"\.\w", rf"(?:{_ALNUM}|{_ACCENTED})+(?:\.(?:{_ALNUM}|{_ACCENTED})+)*\.(?i:{_EXTENSIONS})(?P<after>[\s.?!,])", str),
    *((r"\.[,;:]", rf"{word}\.(?P<after>[,;:\u3001])", _no_soft_hyphens) for word in (_WORD, _HYPHENATED, _COMPOUND, _FIRM)),
    (r"\d{3}", r"(?:\(\d{2,3}\)[ \xa0]?|\+{0,2}(?:\d{2,4}[- \xa0])?\d{2,4}[- \xa0])\d{3,4}[- \xa0]?\d{3,5}", _as_one_token),
    (r"\d{3}", r"(?:\+{0,2}\d{2,4}\.)?\d{2,4}\.\d{3,4}\.\d{3,5}", str),
    ("[:;=]", r"[<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]](?P<after>[^A-Za-z0-9])", _as_one_token),
    ("[_(]", r"[-^x=~<>']_[-^x=~<>']|\([-^x=~<>'][_.]?[-^x=~<>']\)|\([\^x=~<>']-[\^x=~<>'`]\)", _as_one_token),
    ("-", r"-+", lambda dashes: dashes if len(dashes) > 4 else ""),
    (r"\.[. ]\.", r"\.{3,5}|(?:\.[ \xa0]){2,4}\.", _drop),
    (r"[@#_*?!<>]", r"@+|#+|_+|\*+|(?:\\\*){1,3}|[?!]+|<<|>>", str),
    ("-", _HYPHENATED, _no_soft_hyphens),
    (r"[^A-Za-z.]", _COMPOUND, str),
    ("[+&]", _FIRM, _ampersand),
    ("'", r"'(?P<after>[A-Za-z]\S)", _drop),
    (_APOSTROPHE, _CLITIC, _plain_quotes),
    (_ANY_APOSTROPHE, _NEGATION, _plain_quotes),
    (r"['`\x80-\uffff]|&a", "''|&apos;|[`\u2018-\u201f\x91-\x94\u2039\u203a\xab\xbb]{1,2}", _plain_quotes),
    (r"[^A-Za-z.]", rf"&lt;|&gt;|[()\[\]{{}}\xa2-\xa4\x80\u20a0\u20ac\xbc-\xbe{_SYMBOLS}]", lambda s: _SPELLINGS.get(s, s)),
]  # fmt: skip

_compiled = cache(re.compile)
_CUES = {cue: re.compile(cue).search for cue, _, _ in _RULES}
is_abbreviation = re.compile(rf"(?:{_MAY_END_SENTENCE}|{_TITLES}|[A-Za-z])\.").fullmatch


def lex(piece: str) -> Iterator[str]:
    """Tokens of a piece of text. What no rule matches is punctuation or unknown, and is left out."""
    cued = {cue for cue, search in _CUES.items() if search(piece)}
    rules = [(_compiled(pattern).match, spell) for cue, pattern, spell in _RULES if cue in cued]
    text, at = piece + "  ", 0
    while at < len(piece):
        best = None
        for match_at, spell in rules:
            if (match := match_at(text, at)) and (not best or match.end() > best[0].end()):
                best = match, spell
        if not best:
            at += 1
            continue
        match, spell = best
        end = match.start("after") if match.lastgroup else match.end()
        yield spell(text[at:end])
        at = end
