"""Generated text of the kind that chat models write, to try every rule of the tokenizer."""

from random import Random

THAI = '"ผู้ชายกำลังขี่จักรยานอยู่บนถนนเพราะว่าเขาต้องการไปทำงานและอากาศดีมากเขาจะมาหาเราเวลาเช้าและจะพาเราไปทานอาหาร" it\'s'
"""Many of its vowels are both letters and marks."""

COMMON_WORDS = """
the a The A man woman dog dogs is are isn't can't
""".split()
ORDINARY_WORDS = """
cannot won't don't it's It's I'm they're we've he'd dog's dogs' James's o'clock y'all gonna wanna 'em '90s 1990s
running ran runs holding holds frisbee Frisbee skateboard grey colour colored well-known T-shirt black-and-white
""".split()
ODD_WORDS = r"""
x-ray 3D 4x4 2nd 10-year-old and/or w/ 24/7 50% $5 $5.99 £3 €20 3.5 1,000 -5 +2 12:30 5pm 5 p.m. a.m. U.S. U.S.A.
e.g. i.e. etc. vs. Mr. Dr. St. No. no. Fig. approx. ft. in. Fri. Jan. 3 1/2 ½ 70°F 5'10" 6' 2" café naïve jalapeño
São Zürich Ελλάδα Москва 東京 AT&T R&B & + = / < > * # @ ~ ^ | \ _ → • ✓ © ™ × 😀 👍🏽 :) ;-) ... … — – -- - photo.jpg
www.example.com https://example.com/a?b=1 me@example.com #tag @user snake_case C++ B. I. A. 1. 2) (1) [1] <b> </b>
<br/> <image> &amp; &quot; doesn’t it’s dogs’ Yes No OK Answer Explanation However There This It m² km/h 555-1234
1/2/2020 rock'n'roll
""".split()
VOCABULARIES = [COMMON_WORDS, COMMON_WORDS + ORDINARY_WORDS, COMMON_WORDS + ORDINARY_WORDS + ODD_WORDS]

# Punctuation and markup around one or two words, as format strings. Most words stand bare.
MARKED_FRAMES = """
{}, {}, {}. {}. {}! {}? {}?! {}: {}; {}... ({}) ({}). [{}] {{{}}} "{}" "{}," "{}". '{}' “{}” “{}.” ‘{}’ «{}» **{}**
**{}:** **{}**: *{}* _{}_ __{}__ `{}` ```{}``` ~~{}~~ {}—{} {}-{} {}/{} {},{} {}.{} {}'s {}’s
""".split()
FRAMES = ["{}"] * 30 + MARKED_FRAMES
GAPS = [" "] * 20 + ["  ", "\n", "\n\n", "\t", "\n- ", "\n1. ", "\n### ", "\n> ", "\xa0", " | "]


def chat_texts(count, seed, longest=14):
    """Texts of up to `longest` words each."""
    random = Random(seed)

    def framed_word():
        frame = random.choice(FRAMES)
        vocabulary = random.choice(VOCABULARIES)
        return frame.format(*random.choices(vocabulary, k=2))

    def text():
        length = random.randint(0, longest)
        return "".join(framed_word() + random.choice(GAPS) for _ in range(length))

    return [text() for _ in range(count)]


# What the lexer's rules start with, read on through, or end on.
FRAGMENTS = [
    *"a B n't 's 1 12 . , - / @ # $ % & + _ : ; ! ' < > = ( ) * www. .com .jpg http:// &amp; &aacute;".split(),
    *["<!a", "<a", "-non-u.s.", "a.", '"', " ", ". ", "\xad", "\xa0", "ก", "า", "ั", "é", "’"],
]


def looping_texts(count, seed):
    """As (start, loop, end). A rule that reads on through many repeats of the loop and then fails is what is slow."""
    random = Random(seed)

    def fragments(fewest, most):
        return "".join(random.choices(FRAGMENTS, k=random.randint(fewest, most)))

    return [(fragments(0, 2), fragments(1, 4), fragments(0, 5)) for _ in range(count)]
