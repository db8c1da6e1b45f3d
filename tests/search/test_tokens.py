import unicodedata
from collections import Counter

import pytest

from morelike.search.tokens import BLANK_KEY, Tokens, copy_keys


def terms(text):
    return Counter(Tokens([text]).terms().hashes.tolist())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Where is my card?", "  where IS my card\n"),
        ("top-up didn't work", "top up didnt work…"),
        ("café", unicodedata.normalize("NFD", "CAFÉ")),
        ("ｶｰﾄﾞ　ＡＴＭ。", "カードatm"),
        ("Straße", "STRASSE"),
        ("İstanbul", "istanbul"),
        ("love it ❤", "love it ❤\ufe0f"),
        ("soft\u00adware", "software"),
    ],
)
def test_copies_share_a_key(first, second):
    assert len(set(copy_keys([first, second]))) == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("dog bites man", "man bites dog"),
        ("great 🎉", "great 😢"),
        (":)", ":("),
        ("1.5 euros", "15 euros"),
        ("C#", "C"),
        ("C++", "C"),
        ("$5", "€5"),
        ("कि", "की"),
        ("\ud83d", "\ud83e"),
    ],
)
def test_different_texts_have_different_keys(first, second):
    assert len({BLANK_KEY, *copy_keys([first, second])}) == 3


def test_a_key_does_not_depend_on_its_neighbours_in_a_batch():
    texts = ["room 1", "2 beds", "", "?!", "\u200b\t", "天気", "x" * 150_000, "end"]
    keys = copy_keys(texts)
    assert keys == [copy_keys([text])[0] for text in texts]
    assert keys[2] == keys[4] == BLANK_KEY


def test_terms_are_words_symbols_and_pairs_of_unspaced_characters():
    assert terms("Card, card🎉!") == terms("card") + terms("card") + terms("🎉")
    assert terms("明日のcard") == terms("明日") + terms("日の") + terms("card") - terms("日")
    assert terms("明日").total() == 3 and terms("明 日").total() == 2


def test_ngrams_stay_within_their_text():
    tokens = Tokens(["ab cd", "", "天気だ"])
    assert Counter(tokens.word_ngrams().owners.tolist()) == {0: 2 + 1, 2: 3 + 2}
    # " ab", "ab " and " ab " for each word; three, four and three for the padded unspaced run.
    assert Counter(tokens.character_ngrams().owners.tolist()) == {0: 3 + 3, 2: 3 + 4 + 3}
