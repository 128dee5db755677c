"""The rules of Stanford's PTB tokenizer, in the order in which they win among equally long matches.

Two things keep the lexer's time linear. No pattern can match the same text in two ways, since a failing match would try
all their combinations. And a rule that can read far and then fail, over text that no other rule consumes at once, has a
`dead_end`. `python -m benchmarks.tokenizer` searches for input that breaks either.
"""
# ruff: noqa: E501  (a rule is easiest to read on one line)

import re
from collections.abc import Callable
from typing import NamedTuple


class Rule(NamedTuple):
    cue: str
    """A short pattern that the text must contain for the rule to be tried. So most rules are never even compiled."""
    pattern: str
    """The token. A group called `after` is its context, which counts towards the match's length but is not consumed."""
    spell: Callable[[str], str] = str
    """How the token is written. By default as it stands."""
    dead_end: str | None = None
    """If the rule fails where this pattern matches, it fails everywhere within that match, and is not tried there."""


# Letters and words. Python's \w lacks the combining marks that Stanford counts as letters, and has more digits.
_MARKS = "\xad\u02c2-\u02c5\u02d2-\u02df\u02e5-\u037d\u0483-\u0487\u0591-\u05bd\u064b-\u065e\u0900-\u0903\u093c-\u094e"
_MARKS += "\u0981-\u0983\u09bc-\u09cd\u0bbe-\u0bcd\u0e30-\u0e3a\u0e47-\u0e4e"
_NOT_DIGITS = "\xb2\xb3\xb9\xbc-\xbe\u2070\u2074-\u2089\u2150-\u2182\u2460-\u2bff\U00010000-\U0010ffff"
_LETTER = rf"[^\W\d_{_NOT_DIGITS}]"
_ALNUM = rf"[^\W_{_NOT_DIGITS}]"
_ACCENTED = rf"(?:[{_MARKS}]|&[aeiouAEIOU](?:acute|grave|uml);)"
# Some marks, such as Thai vowels, are letters too. The look-aheads leave them one way to match.
_WORD_START = rf"(?:{_LETTER}|(?!{_LETTER}){_ACCENTED})"
_WORD_CHARACTER = rf"(?:{_ALNUM}|(?!{_ALNUM}){_ACCENTED})"
_WORD_PART = rf"{_WORD_START}{_WORD_CHARACTER}*"
_WORD = rf"{_WORD_PART}(?:[.!?]{_WORD_PART})*"

# Apostrophes, and the endings that become tokens of their own.
_APOSTROPHE = "(?:['\x92\u2019]|&apos;)"
_ANY_APOSTROPHE = "(?:['`\x91\x92\u2018\u2019\u201b]|&apos;)"
_CLITIC = rf"{_APOSTROPHE}(?i:[msd]|re|ve|ll)"
_NEGATION = rf"[nN]{_ANY_APOSTROPHE}[tT]"

# Words of several parts.
_ELIDED = rf"(?:[dDoOlL]{_ANY_APOSTROPHE}{_ALNUM})?{_ALNUM}+"
_COMPOUND = rf"{_ELIDED}(?:[-_\u058a\u2010\u2011]{_ELIDED})*"
_INITIALS = r"[A-Za-z](?:\.[A-Za-z])+"
_ACRONYM = rf"(?:(?i:(?:canada|sino|korean|eu|japan|non)-u\.s)|{_INITIALS})"
_BEFORE_HYPHEN = r"[A-Za-z0-9][A-Za-z0-9.,\xad]*"
_HYPHENATED = rf"{_BEFORE_HYPHEN}(?:-(?:{_INITIALS}\.|[A-Za-z0-9\xad]+))+"
_FIRM = r"[A-Z]+(?:(?:&amp;|[+&])[A-Z]+)+"
_SLASHED_PART = r"[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}"

# Addresses and markup.
_URL_PATH = r'[^ "<>|()]+[^ "<>|.!?(){},-]'
_TAG_NAME = r"[A-Za-z][A-Za-z0-9_:.-]*"
_TAG = rf"""<(?:{_TAG_NAME}(?: +{_TAG_NAME}(?: *= *(?:'[^']*'|"[^"]*"))?)*(?: */)?|/{_TAG_NAME}) *>"""
_OPEN_DECLARATION = r"<[!?][A-Za-z-][^>]*"
_WWW_LABELS = r'(?i:www)\.(?:[^ "<>|.!?(){},]+\.)+'
_LABEL = r"""[^ \t"`'<>|.!?(){},-_$]+"""
_LABELS = rf"{_LABEL}(?:\.{_LABEL})*"
_MAILBOX = r'(?:&lt;|<)?[a-zA-Z0-9][^\s"<>|(){}]*'
_FILE_STEM = rf"{_WORD_CHARACTER}+(?:\.{_WORD_CHARACTER}+)*"

# Word lists.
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

# How the Treebank spells quotes and other marks.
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


def _plain_quotes(token: str) -> str:
    token = token.replace("&apos;", "'")
    for plain, marks in _QUOTES.items():
        token = re.sub(f"[{marks}]", plain, token)
    return token


def _treebank_spelling(mark: str) -> str:
    return _SPELLINGS.get(mark, mark)


def _no_soft_hyphens(token: str) -> str:
    return token.replace("\xad", "")


def _ampersand(token: str) -> str:
    return re.sub("(?i)&amp;", "&", token)


def _no_break_spaces(token: str) -> str:
    return token.replace(" ", "\xa0")


def _as_one_token(token: str) -> str:
    return _no_break_spaces(token).replace("(", "-lrb-").replace(")", "-rrb-")


def _drop(token: str) -> str:
    return ""


def _only_if_long(dashes: str) -> str:
    return dashes if len(dashes) > 4 else ""


ABBREVIATION = re.compile(rf"(?:{_MAY_END_SENTENCE}|{_TITLES}|[A-Za-z])\.")
"""A word that may keep its full stop."""

RULES = [
    # C++, C#
    Rule("[+#]", r"(?i:c\+\+|[cf]#)"),
    # The first half of cannot, gonna, wanna, gotta, lemme, gimme
    Rule("(?i)nn|tt|mm", r"(?i:can(?=not)|gon(?=na)|wan(?=na)|got(?=ta)|lem(?=me)|gim(?=me))(?P<after>(?i:not|na|ta|me))"),
    # The 't of 'twas and 'tis
    Rule("'[tT]", r"'[tT](?P<after>(?i:was|is))"),
    # A tag: <a href="x">
    Rule("<", _TAG, _no_break_spaces),
    # A declaration: <!DOCTYPE html>
    Rule("<[!?]", rf"{_OPEN_DECLARATION}>", _no_break_spaces, dead_end=_OPEN_DECLARATION),
    # Entities for dashes, spaces and quotes
    Rule("&", r"(?i:&(?:md|mdash|ndash|nbsp|quot);)", _drop),
    # Other entities: &amp; &#39;
    Rule("&", r"(?i:&amp;|&(?:ht|tl|ur|lr|qc|ql|qr|odq|cdq|#[0-9]+);)", _ampersand),
    # A word before 's, 'm, 'd, 're, 've or 'll
    Rule(_APOSTROPHE, rf"{_WORD}(?P<after>{_CLITIC})", _no_soft_hyphens),
    # A word before n't
    Rule(_ANY_APOSTROPHE, rf"[A-Za-z\xad]*[A-MO-Za-mo-z]\xad*(?P<after>{_NEGATION})", _no_soft_hyphens),
    # Any other word
    Rule("", _WORD, _no_soft_hyphens),
    # Words that start or end with an apostrophe: 'em, '90s, ol'
    Rule(_APOSTROPHE, rf"(?i:{_APOSTROPHE}(?:n{_APOSTROPHE}?|em|[2-9]0s|till?|cause)|(?:[ldj]|dunkin|somethin|ol){_APOSTROPHE})"),
    # A letter, an apostrophe and a name: O'Neil
    Rule(_ANY_APOSTROPHE, rf"[A-HJ-XZn]{_ANY_APOSTROPHE}{_LETTER}{{2,}}|(?i:o{_ANY_APOSTROPHE}o)"),
    # An apostrophe between vowels: ma'am
    Rule(_ANY_APOSTROPHE, rf"{_LETTER}+[aeiouyAEIOUY]{_ANY_APOSTROPHE}[aeiouA-Z]{_LETTER}*"),
    # Fixed spellings with an apostrophe
    Rule("'", r"(?i:cont'd\.|nor'easter|c'mon|e'er|s'mores|ev'ry|li'l|nat'l)"),
    # The y' of y'all
    Rule(_APOSTROPHE, rf"[yY]{_APOSTROPHE}(?P<after>{_LETTER})"),
    # https://example.com/a
    Rule("://", r'(?i:https?)://[^ "<>|(){}]+[^ "<>|.!?(){},-]'),
    # www.example.io/a
    Rule(r"(?i)www\.", rf"{_WWW_LABELS}[a-zA-Z]{{2,4}}(?:/{_URL_PATH})?", dead_end=_WWW_LABELS),
    # example.com/a
    Rule(r"(?i)\.[cnoe]", rf"{_LABELS}\.(?i:com|net|org|edu)(?:/{_URL_PATH})?", dead_end=_LABELS),
    # An e-mail address
    Rule("@", rf'{_MAILBOX}@(?:[^\s"<>|(){{}}.]+\.)*[^\s"<>|(){{}}.]+>?', dead_end=_MAILBOX),
    # @user, #tag
    Rule("[@#]", rf"@[a-zA-Z_][a-zA-Z_0-9]*|#{_WORD_START}+"),
    # 's, 'm, 'd, 're, 've and 'll at the end of a word
    Rule(_APOSTROPHE, rf"{_CLITIC}(?P<after>[^A-Za-z])", _plain_quotes),
    # n't at the end of a word
    Rule(_ANY_APOSTROPHE, rf"{_NEGATION}(?P<after>[^A-Za-z])", _plain_quotes),
    # A date: 1/2/2020
    Rule(r"\d", r"\d{1,2}[-/]\d{1,2}[-/]\d{2,4}"),
    # A number: -5, 1,000.5, 12:30
    Rule(r"\d", r"[-+]?(?:\d*(?:[.:,\xad\u066b\u066c]\d+)+|\d+)", _no_soft_hyphens),
    # Superscript and subscript digits
    Rule(r"[^\0-~]", "[\u207a\u207b\u208a\u208b]?(?:[\u2070\xb9\xb2\xb3\u2074-\u2079]+|[\u2080-\u2089]+)"),
    # A fraction: 3 1/2
    Rule(r"\d", r"(?:\d{1,4}[- \xa0])?\d{1,4}(?:\\?/|\u2044)\d{1,4}", _as_one_token),
    # Fixed spellings with a hyphen, an ampersand or an apostrophe
    Rule(r"[-&'\u2019]", rf"(?i:-[lr][rcs]b-|pro-|anti-|s&p-500|s&ls|cap{_APOSTROPHE}n|c{_APOSTROPHE}est)"),
    # Words joined by slashes: and/or
    Rule("/", rf"{_SLASHED_PART}(?:\\?/{_SLASHED_PART}){{1,2}}"),
    # $, US$
    Rule(r"\$", r"[A-Z]*\$"),
    # A single letter at the end of a sentence, which loses its stop
    Rule(r"\.\s", rf"[A-Za-z](?P<after>\.\s+(?:{_SENTENCE_OPENERS}|{_TAG})\s)"),
    Rule(r"\s<[!?]", rf"[A-Za-z](?P<after>\.\s+{_OPEN_DECLARATION}>\s)", dead_end=rf"[A-Za-z]\.\s+{_OPEN_DECLARATION}"),
    # Abbreviations that stand only before a number: fig. 3
    Rule(r"\.\s?\d", r"(?i:ca|figs?|prop|nos?|art|bldg|pp|op)\.(?P<after>\s?\d)"),
    # Abbreviations that may end a sentence: Jan., etc.
    Rule(r"\.", rf"{_MAY_END_SENTENCE}\.(?P<after>..)"),
    # Acronyms, titles and initials: U.S., Dr., J.
    Rule(r"\.", rf"(?:{_ACRONYM}|{_TITLES}|[A-Za-z])\."),
    # An acronym without its last stop: U.S
    Rule(r"\..", rf"{_ACRONYM}(?P<after>\s)"),
    # A year: '99
    Rule(_APOSTROPHE, rf"{_APOSTROPHE}[0-9][0-9](?P<after>\s)"),
    # A file name: photo.jpg
    Rule(r"\.\w", rf"{_FILE_STEM}\.(?i:{_EXTENSIONS})(?P<after>[\s.?!,])", dead_end=_FILE_STEM),
    # A word keeps its stop before a comma, a semicolon or a colon
    Rule(r"\.[,;:]", rf"{_WORD}\.(?P<after>[,;:\u3001])", _no_soft_hyphens),
    Rule(r"\.[,;:]", rf"{_HYPHENATED}\.(?P<after>[,;:\u3001])", _no_soft_hyphens, dead_end=_BEFORE_HYPHEN),
    Rule(r"\.[,;:]", rf"{_COMPOUND}\.(?P<after>[,;:\u3001])", _no_soft_hyphens),
    Rule(r"\.[,;:]", rf"{_FIRM}\.(?P<after>[,;:\u3001])", _no_soft_hyphens),
    # A telephone number: (555) 123-4567
    Rule(r"\d{3}", r"(?:\(\d{2,3}\)[ \xa0]?|\+{0,2}(?:\d{2,4}[- \xa0])?\d{2,4}[- \xa0])\d{3,4}[- \xa0]?\d{3,5}", _as_one_token),
    # A telephone number with stops: 555.123.4567
    Rule(r"\d{3}", r"(?:\+{0,2}\d{2,4}\.)?\d{2,4}\.\d{3,4}\.\d{3,5}"),
    # A smiley: ;-)
    Rule("[:;=]", r"[<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]](?P<after>[^A-Za-z0-9])", _as_one_token),
    # An upright smiley: ^_^
    Rule("[_(]", r"[-^x=~<>']_[-^x=~<>']|\([-^x=~<>'][_.]?[-^x=~<>']\)|\([\^x=~<>']-[\^x=~<>'`]\)", _as_one_token),
    # Dashes, which are a token only as a line of five or more
    Rule("-", r"-+", _only_if_long),
    # An ellipsis
    Rule(r"\.[. ]\.", r"\.{3,5}|(?:\.[ \xa0]){2,4}\.", _drop),
    # Runs of one mark: ***, ?!
    Rule(r"[@#_*?!<>]", r"@+|#+|_+|\*+|(?:\\\*){1,3}|[?!]+|<<|>>"),
    # Words joined by hyphens, which may hold stops and commas: 1,000-piece
    Rule("-", _HYPHENATED, _no_soft_hyphens, dead_end=_BEFORE_HYPHEN),
    # Letters and digits, perhaps joined by hyphens or underscores: 4x4, snake_case
    Rule(r"[^A-Za-z.]", _COMPOUND),
    # AT&T
    Rule("[+&]", _FIRM, _ampersand),
    # An opening quote
    Rule("'", r"'(?P<after>[A-Za-z]\S)", _drop),
    # 's, 'm, 'd, 're, 've and 'll anywhere else
    Rule(_APOSTROPHE, _CLITIC, _plain_quotes),
    # n't anywhere else
    Rule(_ANY_APOSTROPHE, _NEGATION, _plain_quotes),
    # Other quotes
    Rule(r"['`\x80-\uffff]|&a", "''|&apos;|[`\u2018-\u201f\x91-\x94\u2039\u203a\xab\xbb]{1,2}", _plain_quotes),
    # Brackets, currencies and symbols
    Rule(r"[^A-Za-z.]", rf"&lt;|&gt;|[()\[\]{{}}\xa2-\xa4\x80\u20a0\u20ac\xbc-\xbe{_SYMBOLS}]", _treebank_spelling),
]  # fmt: skip
